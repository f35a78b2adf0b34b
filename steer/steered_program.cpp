#include "steer/steered_program.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "steer/shared_table.hpp"
#include "steer/steering_table.hpp"

namespace crosstalk {

SteeredRun run_steered(const Command& program, const std::vector<SteeringEntry>& entries) {
  if (find_program(program.front()).empty())
    throw InputError("there is no program {}", program.front());
  const std::string library = steering_library_path();
  if (library.find_first_of(" :") != std::string::npos)
    throw RunError(
        "LD_PRELOAD cannot hold a space or a colon, as {} has; install Crosstalk elsewhere",
        library);

  SharedTable table;
  table.write(entries);
  ::setenv("LD_PRELOAD", (library + ' ' + environment_value("LD_PRELOAD").value_or("")).c_str(), 1);
  hold_signals();
  const pid_t child = ::fork();
  if (child < 0) throw RunError("cannot start {}: {}", program.front(), errno_text());
  if (child == 0) become(program);
  const int status = supervise(child);
  return {status, table.tally()};
}

std::string describe_steering(const SteeringTally& tally) {
  if (tally.steered + tally.without_entry + tally.without_gids == 0)
    return "steered nothing, since no QP connected through libibverbs. Put `steer` after the "
           "launcher, and inside any container.";
  std::string text = fmt::format("steered {}", counted(tally.steered, "QP"));
  if (tally.without_entry > 0)
    text += fmt::format("; left alone {} with no entry, such as from {} to {}", tally.without_entry,
                        gid_text(tally.first_without_entry.source),
                        gid_text(tally.first_without_entry.destination));
  if (tally.without_gids > 0)
    text += fmt::format("; left alone {} with no GID", tally.without_gids);
  return text + '.';
}

}  // namespace crosstalk
