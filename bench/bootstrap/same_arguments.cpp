#include "bench/bootstrap/same_arguments.hpp"

#include <set>

#include "bench/bootstrap/communicator.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/host/machine.hpp"
#include "core/checkup.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string quoted_value(const LaunchArguments& arguments, const std::string& name) {
  const auto found = arguments.find(name);
  if (found == arguments.end()) return "not given";
  return found->second.empty() ? "given" : fmt::format("'{}'", join(found->second, "' '"));
}

/// "ranks 1, 2 (on h1)".
std::string ranks_and_hosts(const std::vector<int>& group,
                            const std::vector<RankArguments>& ranks) {
  std::vector<std::string> numbers;
  std::vector<std::string> hosts;
  std::set<std::string> named;
  for (const int rank : group) {
    numbers.push_back(std::to_string(rank));
    if (named.insert(ranks[rank].host).second) hosts.push_back(ranks[rank].host);
  }
  return fmt::format("{} {} (on {})", group.size() == 1 ? "rank" : "ranks", some_of(numbers),
                     some_of(hosts));
}

std::string describe_difference(const std::vector<RankArguments>& ranks, const std::string& name) {
  std::map<std::string, std::vector<int>> ranks_by_value;
  for (int rank = 0; rank < std::ssize(ranks); ++rank)
    ranks_by_value[quoted_value(ranks[rank].arguments, name)].push_back(rank);
  if (ranks_by_value.size() == 1) return "";
  std::map<int, std::string> by_first_rank;
  for (const auto& [value, group] : ranks_by_value)
    by_first_rank[group.front()] = fmt::format("{} for {}", value, ranks_and_hosts(group, ranks));
  std::vector<std::string> parts;
  parts.reserve(by_first_rank.size());
  for (auto& [rank, part] : by_first_rank) parts.push_back(std::move(part));
  return fmt::format("{} is {}", name, some_of(parts));
}

}  // namespace

std::string describe_differences(const std::vector<RankArguments>& ranks) {
  std::set<std::string> names;
  for (const RankArguments& rank : ranks)
    for (const auto& [name, values] : rank.arguments) names.insert(name);
  std::vector<std::string> differences;
  for (const std::string& name : names)
    if (std::string difference = describe_difference(ranks, name); !difference.empty())
      differences.push_back(std::move(difference));
  return join(differences, "; ");
}

void require_same_arguments(const Communicator& world, const LaunchArguments& own) {
  LaunchArguments first = own;
  world.broadcast(first);
  if (world.max(first == own ? 0 : 1) == 0) return;
  const auto ranks = world.gather(RankArguments{host_name(), own});
  all_or_none(world, [&] {
    if (world.is_first())
      throw InputError(
          "the ranks were given different arguments: {}; give all the same, but for --nic and "
          "--control-nic",
          printable(describe_differences(ranks)));
  });
}

}  // namespace crosstalk
