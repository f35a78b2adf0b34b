#include "steer/steered_program.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "steer/steering_table.hpp"

namespace crosstalk {

SteeredRun run_steered(const Command& program, const std::vector<SteeringEntry>& entries) {
  if (find_program(program.front()).empty())
    throw InputError("there is no program {}", program.front());
  const std::string library =
      find_own_library(std::filesystem::read_symlink("/proc/self/exe"), "libcrosstalk-steer.so");
  if (library.find_first_of(" :") != std::string::npos)
    throw RunError(
        "LD_PRELOAD cannot hold a space or a colon, as {} has; install Crosstalk elsewhere",
        library);

  SteeredRun run;
  std::string bytes(reinterpret_cast<const char*>(&run.tally), sizeof run.tally);
  bytes.append(reinterpret_cast<const char*>(entries.data()),
               entries.size() * sizeof(SteeringEntry));
  const MemoryFile table;
  ::setenv(host_table_variable, table.path().c_str(), 1);
  ::setenv("LD_PRELOAD", (library + ' ' + environment_value("LD_PRELOAD").value_or("")).c_str(), 1);
  hold_signals();
  const pid_t child = write_system_file(table.path(), bytes) ? ::fork() : -1;
  if (child < 0) throw RunError("cannot start {}: {}", program.front(), errno_text());
  if (child == 0) become(program);
  run.status = supervise(child);
  if (::pread(table.descriptor(), &run.tally, sizeof run.tally, 0) != sizeof run.tally)
    throw RunError("cannot read what was steered: {}", errno_text());
  return run;
}

std::string describe_steering(const SteeringTally& tally) {
  if (tally.steered + tally.without_entry + tally.without_gids == 0)
    return "steered nothing, since no QP connected through libibverbs. Put `steer` after the "
           "launcher, "
           "and inside any container.";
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
