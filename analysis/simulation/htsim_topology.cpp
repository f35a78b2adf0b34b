#include "analysis/simulation/htsim_topology.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/error.hpp"

namespace crosstalk {
namespace {

struct Tier {
  int down = 0;
  int up = 0;
  int bundle = 0;  ///< cables to each switch below

  auto operator<=>(const Tier&) const = default;
};

void require(bool is_so, std::string_view what) {
  if (!is_so)
    throw InputError("htsim builds only regular trees, and cannot build this fabric, {}", what);
}

Tier shape_of(const Fabric& fabric, const Adjacency& adjacency, int node) {
  Tier shape;
  std::map<int, int> cables;
  for (const auto& neighbour : adjacency.all(node)) {
    const int step = fabric.tier_of(neighbour.node) - fabric.tier_of(node);
    require(std::abs(step) == 1, "in which a link skips a tier or stays in one");
    ++(step > 0 ? shape.up : shape.down);
    if (step < 0) shape.bundle = ++cables[neighbour.node];
  }
  require(shape.down > 0 &&
              std::ranges::all_of(cables,
                                  [&](const auto& entry) { return entry.second == shape.bundle; }),
          "whose switches are cabled unevenly");
  return shape;
}

}  // namespace

HtsimTopology htsim_topology(const Fabric& fabric, long latency_ns) {
  const int tiers = fabric.tier_count();
  require(tiers == 2 || tiers == 3, "which does not have 2 or 3 tiers");
  require(std::ranges::all_of(
              fabric.links,
              [&](const Fabric::Link& link) { return link.rate == fabric.links[0].rate; }),
          "whose links differ in rate");
  const Adjacency adjacency(fabric);
  std::vector<Tier> shapes(tiers);
  std::vector<int> counts(tiers);
  for (int node = fabric.nic_count(); node < fabric.node_count(); ++node) {
    const int tier = std::min(fabric.tier_of(node), tiers) - 1;
    const Tier shape = shape_of(fabric, adjacency, node);
    require(counts[tier]++ == 0 || shapes[tier] == shape, "whose switches of one tier differ");
    require(shape.up == 0 || shape.down % shape.up == 0,
            "whose oversubscription is no whole number");
    shapes[tier] = shape;
  }
  const int pods = tiers == 2 ? 1 : fabric.pod_count();
  require(counts[0] * shapes[0].down == fabric.nic_count() &&
              shapes[1].down / shapes[1].bundle * pods == counts[0] &&
              (tiers == 2 || shapes[2].down / shapes[2].bundle == pods),
          "in which not every switch reaches all of the tier below");

  HtsimTopology topology{fmt::format("Nodes {}\nTiers {}\nPodsize {}\n", fabric.nic_count(), tiers,
                                     fabric.nic_count() / pods),
                         std::vector<int>(fabric.nics.size())};
  for (int tier = 0; tier < tiers; ++tier) {
    const Tier& shape = shapes[tier];
    topology.text += fmt::format(
        "\nTier {}\nDownlink_speed_Gbps {:.0f}\nRadix_Down {}\nBundle {}\nDownlink_Latency_ns {}\n",
        tier, htsim_rate.bits_per_second / 1e9, shape.down, shape.bundle, latency_ns);
    if (shape.up > 0)
      topology.text +=
          fmt::format("Radix_Up {}\nOversubscribed {}\n", shape.up, shape.down / shape.up);
  }
  std::vector<int> order(fabric.nics.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](int nic) { return std::pair(fabric.pod_of(nic), fabric.nics[nic].leaf); });
  for (int node = 0; const int nic : order) topology.nodes[nic] = node++;
  return topology;
}

}  // namespace crosstalk
