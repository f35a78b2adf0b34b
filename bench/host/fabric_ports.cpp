#include "bench/host/fabric_ports.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// The key with the highest score. Of equals it takes the last.
template <class Key>
Key best_of(const std::map<Key, std::int64_t>& scores) {
  std::pair<Key, std::int64_t> best{};
  for (const auto& entry : scores)
    if (entry.second >= best.second) best = entry;
  return best.first;
}

std::set<std::string> fabric_names(const std::vector<std::vector<PortSummary>>& hosts) {
  std::map<PortSummary::Kind, std::int64_t> bandwidth;
  for (const auto& host : hosts)
    for (const PortSummary& port : host)
      if (port.kind) bandwidth[*port.kind] += port.kind->megabits;
  const PortSummary::Kind fabric_kind = best_of(bandwidth);

  std::map<std::string, int> votes;
  for (const auto& host : hosts)
    for (const PortSummary& port : host)
      if (port.kind) votes[port.name] += port.kind == fabric_kind ? 1 : -1;
  std::set<std::string> names;
  for (const auto& [name, balance] : votes)
    if (balance >= 0) names.insert(name);
  return names;
}

}  // namespace

std::vector<PortSummary> summarize_ports(const std::vector<RdmaPort>& ports) {
  std::vector<PortSummary> summaries;
  for (const RdmaPort& port : ports) {
    summaries.push_back({port.name()});
    if (port.is_active())
      summaries.back().kind = {!port.is_ethernet,
                               std::llround(port.rate.value_or(Rate{}).bits_per_second / 1e6)};
  }
  return summaries;
}

FabricPorts::FabricPorts(const std::vector<std::vector<PortSummary>>& hosts)
    : names_(fabric_names(hosts)) {
  std::map<std::pair<std::size_t, std::set<std::string>>, std::int64_t> hosts_with;
  for (const auto& host : hosts) {
    std::set<std::string> own;
    for (const PortSummary& port : host)
      if (names_.contains(port.name)) own.insert(port.name);
    if (!own.empty()) ++hosts_with[{own.size(), own}];
  }
  usual_ = best_of(hosts_with).second;
}

std::vector<Nic> FabricPorts::nics_of(const HostInventory& host) const {
  std::vector<Nic> nics;
  std::set<std::string> own;
  for (const RdmaPort& port : host.rdma_ports())
    if (names_.contains(port.name())) {
      nics.push_back(nic_on(port, host.interfaces()));
      own.insert(port.name());
    }
  // A host that merely names its ports otherwise is missing none.
  if (!std::ranges::includes(usual_, own) || own == usual_) return nics;
  std::vector<std::string> missing;
  std::ranges::set_difference(usual_, own, std::back_inserter(missing));
  throw InputError(
      "{} is missing, and the other hosts have it; check the NIC and its driver with `lspci` and "
      "`rdma link`, "
      "leave this host out, or name the NICs with --nic",
      join(missing));
}

}  // namespace crosstalk
