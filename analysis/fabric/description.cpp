#include "analysis/fabric/description.hpp"

#include <algorithm>

#include "analysis/fabric/reliability.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

void count_links(FabricDescription& description) {
  const Fabric& fabric = description.fabric;
  std::map<Rate, int> by_rate;
  int bare_host_links = 0;
  int bare_uplinks = 0;
  for (const Fabric::Link& link : fabric.links) {
    if (link.notional) continue;
    ++description.links;
    for (const int node : {link.lower, link.upper})
      if (fabric.is_nic(node)) ++description.cabled_nic_ports;
    if (link.rate)
      ++by_rate[*link.rate];
    else
      ++(fabric.is_nic(link.lower) ? bare_host_links : bare_uplinks);
  }
  description.links_by_rate.assign(by_rate.rbegin(), by_rate.rend());
  const auto note_missing = [&](int links, std::string_view noun, std::string_view key) {
    if (links > 0)
      description.notes.push_back(fmt::format("No rate is known for {}; add {}=RATE to the fabric.",
                                              counted(links, noun), key));
  };
  note_missing(bare_host_links, "host link", "rate");
  note_missing(bare_uplinks, "switch link", fabric.torus_shape.empty() ? "uplink" : "rate");
}

FabricDescription::Spares spares_of(const Fabric& fabric, const FabricAssumptions& assumptions) {
  if (assumptions.spare_hosts >= fabric.host_count())
    throw InputError("--spare-hosts must be fewer than the fabric's {}, which include the spares",
                     counted(fabric.host_count(), "host"));
  FabricDescription::Spares spares{.working_hosts = fabric.host_count() - assumptions.spare_hosts,
                                   .held_hosts = assumptions.spare_hosts};
  for (int host = spares.working_hosts; host < fabric.host_count(); ++host)
    spares.held_nics += fabric.hosts[host].nic_count;
  if (const auto share = assumptions.bad_host_share) {
    spares.expected_bad = spares.working_hosts * *share;
    spares.needed = spares_for(spares.working_hosts, *share, assumptions.confidence);
    spares.chance_held_suffice = chance_of_enough(spares.working_hosts, spares.held_hosts, *share);
  }
  return spares;
}

}  // namespace

FabricDescription describe_fabric(const Fabric& fabric, const FabricAssumptions& assumptions) {
  FabricDescription description{.fabric = fabric,
                                .assumptions = assumptions,
                                .parts = count_parts(fabric),
                                .notes = fabric.notes};
  count_links(description);
  for (const Fabric::Host& host : fabric.hosts)
    description.rails = std::max(description.rails, host.nic_count);
  if (!assumptions.prices.empty())
    description.cost = total_of(description.parts, assumptions.prices);
  if (!assumptions.watts.empty())
    description.power = total_of(description.parts, assumptions.watts);
  if (const auto mtbf = assumptions.link_mtbf_seconds) {
    if (!description.parts.cables)
      throw InputError("the fabric does not say how many cables it has; add cables=N to it");
    if (*description.parts.cables > 0)
      description.seconds_to_first_failure =
          seconds_to_first_failure(*description.parts.cables, *mtbf);
  }
  if (assumptions.bad_host_share || assumptions.spare_hosts > 0)
    description.spares = spares_of(fabric, assumptions);
  if (fabric.forwarding == Forwarding::static_routes && !fabric.has_exact_routes() &&
      fabric.switches.size() > 1)
    description.notes.emplace_back(
        "The routes are not known; add the forwarding tables, as in FILE,opensm-lfts.dump, or "
        "forwarding=adaptive.");
  description.tiers = tier_figures(fabric);
  description.bisection = bisection_of(fabric);
  return description;
}

}  // namespace crosstalk
