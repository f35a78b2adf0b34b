#include "analysis/fabric/tiers.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/disjoint_sets.hpp"

namespace crosstalk {
namespace {

struct SwitchBlock {
  double offered = 0;
  std::vector<double> uplinks;
  std::map<int, double> by_upper_switch;
  int top_switch = 0;
};

/// The largest fail first.
int spares_among(std::vector<double> capacities, double needed) {
  std::ranges::sort(capacities, std::greater{});
  double left = std::accumulate(capacities.begin(), capacities.end(), 0.0);
  int spares = 0;
  for (const double capacity : capacities) {
    left -= capacity;
    if (left >= needed * (1 - 1e-9)) ++spares;
  }
  return spares;
}

Uplinks figures_of(const Fabric& fabric, const SwitchBlock& block) {
  std::vector<double> by_switch;
  by_switch.reserve(block.by_upper_switch.size());
  for (const auto& upper : block.by_upper_switch) by_switch.push_back(upper.second);
  return {
      .oversubscription = block.offered / std::accumulate(by_switch.begin(), by_switch.end(), 0.0),
      .spare_links = spares_among(block.uplinks, block.offered),
      .spare_switches = spares_among(by_switch, block.offered),
      .worst_block = fabric.node_name(block.top_switch)};
}

std::map<int, SwitchBlock> blocks_of(const Fabric& fabric, int tier, bool by_cable_count) {
  DisjointSets joined(fabric.node_count());
  for (const Fabric::Link& link : fabric.links) {
    const int below = fabric.tier_of(link.lower);
    const int above = fabric.tier_of(link.upper);
    if (below > 0 && below < above && above <= tier) joined.join(link.upper, link.lower);
  }
  std::map<int, SwitchBlock> blocks;
  for (const Fabric::Link& link : fabric.links) {
    const double capacity = by_cable_count ? 1 : link.rate.value_or(Rate{}).bits_per_second;
    const bool rises_above = fabric.tier_of(link.upper) > tier;
    if (fabric.is_nic(link.lower) && !rises_above)
      blocks[joined.find(link.upper)].offered += capacity;
    if (fabric.is_nic(link.lower) || fabric.tier_of(link.lower) > tier || !rises_above) continue;
    if (link.notional && by_cable_count) continue;
    SwitchBlock& block = blocks[joined.find(link.lower)];
    if (block.uplinks.empty()) block.top_switch = link.lower;
    block.uplinks.push_back(capacity);
    block.by_upper_switch[link.upper] += capacity;
  }
  return blocks;
}

std::optional<Uplinks> uplinks_of(const Fabric& fabric, int tier) {
  const bool by_cable_count = std::ranges::any_of(fabric.links, [&](const Fabric::Link& link) {
    return !link.rate && fabric.tier_of(link.lower) <= tier;
  });
  if (by_cable_count && !fabric.cables_known) return std::nullopt;
  std::optional<Uplinks> worst;
  for (const auto& [root, block] : blocks_of(fabric, tier, by_cable_count)) {
    if (block.offered == 0 || block.uplinks.empty()) continue;
    Uplinks own = figures_of(fabric, block);
    own.by_cable_count = by_cable_count;
    if (!worst) worst = own;
    own.spare_links = worst->spare_links = std::min(worst->spare_links, own.spare_links);
    own.spare_switches = worst->spare_switches =
        std::min(worst->spare_switches, own.spare_switches);
    if (own.oversubscription > worst->oversubscription * (1 + 1e-9)) worst = own;
  }
  return worst;
}

}  // namespace

std::vector<TierFigures> tier_figures(const Fabric& fabric) {
  std::vector<TierFigures> tiers(fabric.tier_count());
  for (int tier = 1; tier <= std::ssize(tiers); ++tier) {
    TierFigures& figures = tiers[tier - 1];
    figures.tier = tier;
    for (const Fabric::Switch& one : fabric.switches)
      if (one.tier == tier && !one.notional) ++figures.switches;
    for (const Fabric::Link& link : fabric.links) {
      if (link.notional) continue;
      const bool starts = fabric.tier_of(link.lower) == tier;
      const bool ends = fabric.tier_of(link.upper) == tier;
      if (starts && ends)
        ++figures.links_across;
      else if (starts || ends)
        ++(starts ? figures.links_up : figures.links_down);
    }
    figures.uplinks = uplinks_of(fabric, tier);
  }
  return tiers;
}

}  // namespace crosstalk
