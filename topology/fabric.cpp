#include "topology/fabric.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct ForwardingName {
  std::string_view name;
  Forwarding forwarding;
};
constexpr auto forwarding_names =
    std::to_array<ForwardingName>({{"static", Forwarding::static_routes},
                                   {"ecmp", Forwarding::ecmp},
                                   {"adaptive", Forwarding::adaptive}});

}  // namespace

std::string_view name_of(Forwarding forwarding) {
  return std::ranges::find(forwarding_names, forwarding, &ForwardingName::forwarding)->name;
}

Forwarding parse_forwarding(std::string_view name) {
  return find_named(forwarding_names, "forwarding mode", name).forwarding;
}

int Fabric::pod_count() const {
  return hosts.empty() ? 0 : std::ranges::max_element(hosts, {}, &Host::pod)->pod + 1;
}

std::vector<int> Fabric::uplink_counts() const {
  std::vector<int> counts(node_count());
  for (const Link& link : links) ++counts[link.lower];
  return counts;
}

int Fabric::tier_count() const {
  int tiers = 0;
  for (const Switch& one : switches)
    if (!one.notional) tiers = std::max(tiers, one.tier);
  return tiers;
}

std::string Fabric::node_name(int node) const {
  if (!is_nic(node)) return switch_at(node).name;
  const Host& host = hosts[nics[node].host];
  return host.nic_count == 1 ? host.name : fmt::format("{}/{}", host.name, rail_of(node));
}

std::string Fabric::link_name(int link) const {
  const Link& cable = links[link];
  const std::string ends = node_name(cable.lower) + '-' + node_name(cable.upper);
  return cable.parallel < 0 ? ends : fmt::format("{}#{}", ends, cable.parallel);
}

std::string Fabric::link_group_name(int link) const {
  return is_nic(links[link].lower) ? link_name(link) : node_name(links[link].lower) + "-*";
}

bool Fabric::has_exact_routes() const {
  if (forwarding != Forwarding::static_routes) return false;
  return routes_by_destination ||
         std::ranges::any_of(switches, [](const Switch& one) { return !one.port_by_lid.empty(); });
}

std::optional<Rate> Fabric::slowest_host_link() const {
  std::optional<Rate> slowest;
  for (const Link& link : links) {
    if (!is_nic(link.lower)) continue;
    if (!link.rate) return std::nullopt;
    slowest = std::min(slowest.value_or(*link.rate), *link.rate);
  }
  return slowest;
}

Adjacency::Adjacency(const Fabric& fabric)
    : first_(fabric.node_count() + 1),
      switch_counts_(fabric.node_count()),
      neighbours_(2 * fabric.links.size() + 1) {
  for (const Fabric::Link& link : fabric.links)
    for (const int node : {link.lower, link.upper}) {
      ++first_[node + 1];
      if (!fabric.is_nic(link.other_end(node))) ++switch_counts_[node];
    }
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  std::vector<int> next = first_;
  for (const bool to_nics : {false, true})
    for (int link = 0; link < std::ssize(fabric.links); ++link)
      for (const int node : {fabric.links[link].lower, fabric.links[link].upper}) {
        const int other = fabric.links[link].other_end(node);
        if (fabric.is_nic(other) == to_nics) neighbours_[next[node]++] = {link, other};
      }
}

}  // namespace crosstalk
