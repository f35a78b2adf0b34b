#include "analysis/simulation/ns3_network.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace crosstalk {
namespace {

/// The loader gives a port a headroom of three times the bytes on its link. Two of those arrive
/// after a pause, with up to three packets more, so a link must hold three packets or it drops.
double least_delay_s(Bytes payload, double payload_bps) {
  constexpr double packets = 3.1;
  return packets * 8 * static_cast<double>(payload) / payload_bps;
}

/// Every packet is acknowledged, which would cost too much with less than a kibibyte in each.
Bytes payload_for_latency(const CaseExport& out) {
  const double bps =
      out.fabric.slowest_host_link().value_or(out.model.in_host_rate).bits_per_second;
  Bytes payload = out.model.mtu;
  while (payload >= 2 * kibibyte && least_delay_s(payload, bps) > out.model.link_latency_s)
    payload /= 2;
  return payload;
}

/// The tiers, by their lower ends, whose cables get couplers.
std::set<int> coupled_tiers(const CaseExport& out) {
  const Fabric& fabric = out.fabric;
  std::set<int> tiers;
  for (const Fabric::Link& link : fabric.links)
    if (link.parallel >= 0) tiers.insert(fabric.tier_of(link.lower));
  // A leaf would be as short a way between two NICs of a host as the switch inside it.
  for (const Connection& each : out.sim.connections)
    if (each.path.empty() && fabric.nics[out.sim.ranks[each.from].nic].leaf ==
                                 fabric.nics[out.sim.ranks[each.to].nic].leaf)
      tiers.insert(0);
  return tiers;
}

}  // namespace

Ns3Network::Ns3Network(const CaseExport& out, const Ns3Options& options)
    : out_(out),
      node_of_(out.fabric.node_count(), -1),
      nic_count_(static_cast<int>(options.nics.size())),
      payload_(options.keeps_latency_short ? payload_for_latency(out) : out.model.mtu) {
  // Its addresses number the links in 255 blocks of 254.
  constexpr int most_links = 255 * 254;
  const Fabric& fabric = out.fabric;
  for (const int nic : options.nics) node_of_[nic] = node_count_++;
  for (const int nic : options.nics)
    if (options.has_nvswitches &&
        nvswitches_.try_emplace(fabric.nics[nic].host, node_count_).second)
      ++node_count_;
  nvswitch_count_ = node_count_ - nic_count_;
  for (int node = fabric.nic_count(); node < fabric.node_count(); ++node)
    node_of_[node] = node_count_++;
  // A NIC's first link gives it its address, so those inside hosts come last.
  add_cables();
  for (const int nic : options.nics)
    if (options.has_nvswitches)
      add_link(node_of_[nic], nvswitches_.at(fabric.nics[nic].host),
               out.model.in_host_rate.bits_per_second, out.model.link_latency_s / 2);
  if (std::ssize(links_) > most_links)
    throw InputError("ns-3's addresses tell {} links apart, and the fabric needs {}", most_links,
                     links_.size());
}

void Ns3Network::add_link(int one, int other, double payload_bps, double latency_s) {
  const double delay_s = std::max(latency_s, least_delay_s(payload_, payload_bps));
  added_latency_s_ = std::max(added_latency_s_, delay_s - latency_s);
  links_.push_back({one, other,
                    std::llround(payload_bps * (1 + header_bytes / static_cast<double>(payload_))),
                    static_cast<std::int64_t>(std::ceil(delay_s * 1e9))});
}

void Ns3Network::add_cables() {
  const Fabric& fabric = out_.fabric;
  const std::set<int> coupled = coupled_tiers(out_);
  for (int index = 0; index < std::ssize(fabric.links); ++index) {
    const Fabric::Link& link = fabric.links[index];
    const int lower = node_of_[link.lower];
    const int upper = node_of_[link.upper];
    if (std::min(lower, upper) < 0) continue;
    if (!link.rate)
      throw InputError("ns-3 needs a rate for each link, and {} has none", fabric.link_name(index));
    const double bps = link.rate->bits_per_second * out_.model.efficiency;
    if (!coupled.contains(fabric.tier_of(link.lower))) {
      add_link(lower, upper, bps, out_.model.link_latency_s);
      continue;
    }
    const int coupler = couplers_[index] = node_count_++;
    add_link(lower, coupler, bps, out_.model.link_latency_s / 2);
    add_link(coupler, upper, bps, out_.model.link_latency_s / 2);
  }
}

std::vector<int> Ns3Network::nodes_on(const Connection& connection) const {
  const int source = out_.sim.ranks[connection.from].nic;
  if (connection.path.empty())
    return {node_of_[source], nvswitches_.at(out_.fabric.nics[source].host),
            node_of_[out_.sim.ranks[connection.to].nic]};
  std::vector<int> nodes{node_of_[source]};
  for (const LinkDirection direction : connection.path) {
    if (const auto coupler = couplers_.find(direction.link()); coupler != couplers_.end())
      nodes.push_back(coupler->second);
    nodes.push_back(node_of_[out_.fabric.receiver_on(direction)]);
  }
  return nodes;
}

std::string Ns3Network::switches_and_links() const {
  std::string text;
  for (int node = nic_count_; node < node_count_; ++node) text += fmt::format("{} ", node);
  text += '\n';
  for (const Link& link : links_)
    text += fmt::format("{} {} {}bps {}ns 0\n", link.one, link.other, link.bps, link.delay_ns);
  return text;
}

}  // namespace crosstalk
