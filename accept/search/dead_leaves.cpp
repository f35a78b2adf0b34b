#include "accept/search/dead_leaves.hpp"

#include <algorithm>

#include "core/checkup.hpp"
#include "core/error.hpp"

namespace crosstalk {

std::vector<Finding> take_dead_leaves(const AcceptContext& context, std::set<int>& ranks,
                                      std::string_view state) {
  const Fabric* fabric = context.blueprint();
  if (fabric == nullptr || ranks.empty() || std::ssize(ranks) == context.cluster.ranks()) return {};
  std::map<int, std::vector<int>> ranks_on;
  for (int rank = 0; rank < context.cluster.ranks(); ++rank)
    ranks_on[fabric->nics[context.ends[rank].nic].leaf].push_back(rank);
  std::vector<Finding> findings;
  for (const auto& [leaf, own] : ranks_on) {
    const auto is_of_first_host = [&, first = own.front()](int rank) {
      return context.ends[rank].host == context.ends[first].host;
    };
    if (leaf < 0 || fabric->switches[leaf].notional || std::ranges::all_of(own, is_of_first_host) ||
        !std::ranges::all_of(own, [&](int rank) { return ranks.contains(rank); }))
      continue;
    std::vector<std::string> ports;
    for (const int rank : own) {
      ranks.erase(rank);
      ports.push_back(context.describe_port(rank));
    }
    const std::string& name = fabric->switches[leaf].name;
    findings.push_back({codes::switch_down,
                        Severity::error,
                        {Subject::of_switch(name)},
                        fmt::format("{} is down: all {} of its launched NICs {} ({}).", name,
                                    ports.size(), state, some_of(ports)),
                        "Check the switch's power, and its ports' settings.",
                        {{"nics", static_cast<double>(ports.size())}}});
  }
  return findings;
}

}  // namespace crosstalk
