#include "topology/formats/fabric_supply.hpp"

#include <algorithm>

#include "core/disjoint_sets.hpp"
#include "core/text.hpp"
#include "topology/fabric_structure.hpp"

namespace crosstalk {
namespace {

std::vector<Rate> parse_rates(std::string_view text) {
  std::vector<Rate> rates;
  for (const auto part : split(text, ',')) rates.push_back(parse_rate(part));
  return rates;
}

void supply_rates(Fabric& fabric, const Parameters& parameters) {
  const auto rate = parameters.find("rate", parse_rate);
  const auto uplinks = parameters.find("uplink", parse_rates).value_or(std::vector<Rate>{});
  bool rate_is_used = false;
  bool uplink_is_used = false;
  for (Fabric::Link& link : fabric.links) {
    if (link.rate) continue;
    const auto tier = static_cast<std::size_t>(fabric.tier_of(link.lower));
    if (tier > 0 && !uplinks.empty()) {
      link.rate = uplinks[std::min(tier, uplinks.size()) - 1];
      uplink_is_used = true;
    } else if (tier == 0 || (fabric.cables_known && !link.notional)) {
      link.rate = rate;
      rate_is_used = true;
    }
  }
  const std::string_view when = "where the file has those rates; scale=0.1% lowers them all";
  if (!rate_is_used) parameters.forbid({"rate"}, when);
  if (!uplink_is_used) parameters.forbid({"uplink"}, when);
}

void scale_rates(Fabric& fabric, double factor) {
  constexpr double least = 1e3;
  for (Fabric::Link& link : fabric.links) {
    if (!link.rate) continue;
    link.rate->bits_per_second *= factor;
    if (link.rate->bits_per_second < least) throw InputError("scale= brings a link below 1 kb/s");
  }
}

void check_tables(const Fabric& fabric) {
  const auto has_table = [](const Fabric::Switch& one) { return !one.port_by_lid.empty(); };
  if (std::ranges::none_of(fabric.switches, has_table)) return;
  for (const Fabric::Switch& one : fabric.switches)
    if (!has_table(one))
      throw InputError(
          "the switch {} has no forwarding table, so the routes are incomplete; dump the tables of "
          "all switches",
          one.name);
}

void check_torus(const Fabric& fabric) {
  if (fabric.torus_shape.empty()) return;
  double nodes = 1;
  for (const int side : fabric.torus_shape) nodes *= side;
  if (nodes != fabric.host_count() || nodes != fabric.nic_count() ||
      fabric.switches.size() != fabric.hosts.size())
    throw InputError("a torus of that shape has {:.0f} hosts, each with one NIC and one switch",
                     nodes);
}

/// Ranks take a host's NICs in order, so one that is missing shifts the rails.
void note_uneven_hosts(Fabric& fabric) {
  std::map<int, int> hosts_with;
  for (const Fabric::Host& host : fabric.hosts) ++hosts_with[host.nic_count];
  if (hosts_with.size() < 2) return;
  const int usual =
      std::ranges::max_element(hosts_with, {}, [](auto entry) { return entry.second; })->first;
  const auto odd =
      std::ranges::find_if(fabric.hosts, [&](const auto& host) { return host.nic_count != usual; });
  fabric.notes.push_back(
      fmt::format("Most hosts have {}, but {} of {} do not, such as {} with {}. Check for NICs "
                  "that are down or not cabled.",
                  counted(usual, "NIC"), fabric.host_count() - hosts_with[usual],
                  fabric.host_count(), odd->name, odd->nic_count));
}

void note_islands(Fabric& fabric) {
  DisjointSets joined(fabric.node_count());
  for (const Fabric::Link& link : fabric.links) joined.join(link.lower, link.upper);
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    joined.join(fabric.hosts[fabric.nics[nic].host].first_nic, nic);
  for (const Fabric::Host& host : fabric.hosts)
    if (joined.find(host.first_nic) != joined.find(0)) {
      fabric.notes.push_back(
          fmt::format("The fabric is in separate parts: there is no path from {} to {}.",
                      fabric.hosts.front().name, host.name));
      return;
    }
}

}  // namespace

void supply_missing(Fabric& fabric, const Parameters& parameters) {
  supply_rates(fabric, parameters);
  if (parameters.has("scale")) scale_rates(fabric, parameters.get("scale", parse_percentage));
  const int radix = parameters.count_or("radix", 0);
  for (Fabric::Switch& one : fabric.switches)
    if (one.ports == 0 && !one.notional) one.ports = radix;
  if (parameters.has("in-host")) fabric.in_host_rate = parameters.get("in-host", parse_rate);
  fabric.forwarding = parameters.find("forwarding", parse_forwarding).value_or(fabric.forwarding);
}

void review(Fabric& fabric) {
  if (fabric.node_count() == 0) throw InputError("it has no hosts and no switches");
  if (fabric.tier_count() > most_tiers) throw InputError("it has more than {} tiers", most_tiers);
  check_tables(fabric);
  check_torus(fabric);
  note_uneven_hosts(fabric);
  note_islands(fabric);
}

}  // namespace crosstalk
