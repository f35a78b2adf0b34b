#include "analysis/import/collectives.hpp"

#include <array>
#include <cmath>

#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr auto collectives = std::to_array<LoggedCollective>({
    {"allreduce", "all_reduce_perf", false, true, true},
    {"allgather", "all_gather_perf", true},
    {"reduce-scatter", "reduce_scatter_perf", true, false, true},
    {"alltoall", "alltoall_perf", true},
    {"gather", "gather_perf", true},
    {"scatter", "scatter_perf", true},
    {"broadcast", "broadcast_perf"},
    {"reduce", "reduce_perf", false, false, true},
    {"sendrecv", "sendrecv_perf"},
});

std::string bare_name(std::string_view name) {
  std::string text = lower(trim(name));
  text = text.substr(text.find_last_of("/:") + 1);
  text = text.substr(0, text.find("_perf"));
  if (text.starts_with("ring-") || text.starts_with("rail-")) text.erase(0, 5);
  std::erase_if(text, [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  return text;
}

}  // namespace

double LoggedCollective::bus_factor(int ranks) const {
  const double others = (ranks - 1.0) / ranks;
  return is_summed_to_all ? 2 * others : is_shared_out ? others : 1;
}

const LoggedCollective* find_collective(std::string_view name) {
  const std::string wanted = bare_name(name);
  for (const LoggedCollective& collective : collectives)
    if (bare_name(collective.name) == wanted) return &collective;
  return nullptr;
}

const LoggedCollective& collective_named(std::string_view name) {
  const LoggedCollective* found = find_collective(name);
  return found != nullptr ? *found : find_named(collectives, "collective", name);
}

std::string collectives_with_factor(double ratio, double tolerance, int ranks) {
  std::vector<std::string> names;
  for (const LoggedCollective& collective : collectives)
    if (std::abs(collective.bus_factor(ranks) - ratio) <= tolerance)
      names.emplace_back(collective.name);
  return join(names, " or ");
}

}  // namespace crosstalk
