#include "bench/host/fabric_ports.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct Summary {
  std::string name;
  std::string kind;  ///< link layer and rate; empty unless it is active
  std::int64_t megabits = 0;
};

std::vector<Summary> parse_summaries(std::string_view text) {
  std::vector<Summary> ports;
  for (const auto line : split(text, '\n')) {
    const auto fields = split(line, '\t');
    if (fields.size() == 1 && !line.empty()) ports.push_back({std::string(line)});
    if (fields.size() == 3)
      ports.push_back({std::string(fields[0]), fmt::format("{} {}", fields[1], fields[2]),
                       to_integer(fields[2]).value_or(0)});
  }
  return ports;
}

/// The key with the highest score. Of equals it takes the last.
template <class Key>
Key best_of(const std::map<Key, std::int64_t>& scores) {
  std::pair<Key, std::int64_t> best{};
  for (const auto& entry : scores)
    if (entry.second >= best.second) best = entry;
  return best.first;
}

std::set<std::string> fabric_names(const std::vector<std::vector<Summary>>& hosts) {
  std::map<std::string, std::int64_t> bandwidth;
  for (const auto& host : hosts)
    for (const Summary& port : host)
      if (!port.kind.empty()) bandwidth[port.kind] += port.megabits;
  const std::string fabric_kind = best_of(bandwidth);

  std::map<std::string, int> votes;
  for (const auto& host : hosts)
    for (const Summary& port : host)
      if (!port.kind.empty()) votes[port.name] += port.kind == fabric_kind ? 1 : -1;
  std::set<std::string> names;
  for (const auto& [name, balance] : votes)
    if (balance >= 0) names.insert(name);
  return names;
}

}  // namespace

std::string summarize_ports(const std::vector<RdmaPort>& ports) {
  std::string text;
  for (const RdmaPort& port : ports)
    text += !port.is_active()
                ? port.name() + '\n'
                : fmt::format("{}\t{}\t{:.0f}\n", port.name(), port.is_ethernet ? "eth" : "ib",
                              port.rate.value_or(Rate{}).bits_per_second / 1e6);
  return text;
}

FabricPorts::FabricPorts(const std::vector<std::string>& hosts) {
  std::vector<std::vector<Summary>> ports(hosts.size());
  std::ranges::transform(hosts, ports.begin(), parse_summaries);
  names_ = fabric_names(ports);

  std::map<std::pair<std::size_t, std::set<std::string>>, std::int64_t> hosts_with;
  for (const auto& host : ports) {
    std::set<std::string> own;
    for (const Summary& port : host)
      if (names_.contains(port.name)) own.insert(port.name);
    if (!own.empty()) ++hosts_with[{own.size(), own}];
  }
  usual_ = best_of(hosts_with).second;
}

std::vector<RdmaPort> FabricPorts::among(std::vector<RdmaPort> ports) const {
  std::erase_if(ports, [&](const RdmaPort& port) { return !names_.contains(port.name()); });
  std::set<std::string> own;
  for (const RdmaPort& port : ports) own.insert(port.name());
  // A host that merely names its ports otherwise lacks nothing.
  if (!std::ranges::includes(usual_, own) || own == usual_) return ports;
  std::vector<std::string> missing;
  std::ranges::set_difference(usual_, own, std::back_inserter(missing));
  throw InputError(
      "it lacks {}, which the other hosts have; see whether the NIC and its driver are there, "
      "leave this host out, or name the NICs with --nic",
      join(missing));
}

}  // namespace crosstalk
