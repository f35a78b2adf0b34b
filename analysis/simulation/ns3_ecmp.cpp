#include "analysis/simulation/ns3_ecmp.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace crosstalk {
namespace {

std::uint32_t address_of(int node) {
  return 0x0b000001U + (static_cast<std::uint32_t>(node) << 8U);
}

/// The simulator's hash of a flow: 32-bit MurmurHash3 of its addresses and ports.
std::uint32_t flow_hash(const std::array<std::uint32_t, 3>& words, std::uint32_t seed) {
  std::uint32_t hash = seed;
  for (const std::uint32_t word : words)
    hash = std::rotl(hash ^ std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U, 13) * 5 + 0xe6546b64U;
  hash ^= sizeof words;
  hash = (hash ^ hash >> 16U) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13U) * 0xc2b2ae35U;
  return hash ^ hash >> 16U;
}

}  // namespace

/// The simulator goes through neighbours by their addresses in memory. A switch is large enough to
/// be mapped, so the later ones lie lower. On a regular fabric any order gives the same collisions.
Ns3Ecmp::Ns3Ecmp(const Ns3Network& network)
    : nic_count_(network.nic_count()),
      neighbours_(network.node_count()),
      next_hops_(neighbours_.size()) {
  for (const Ns3Network::Link& link : network.links()) {
    neighbours_[link.one].push_back(link.other);
    neighbours_[link.other].push_back(link.one);
  }
  for (auto& nodes : neighbours_) std::ranges::sort(nodes, std::greater{});
}

void Ns3Ecmp::aim_at(int destination) {
  if (std::exchange(destination_, destination) == destination) return;
  for (auto& hops : next_hops_) hops.clear();
  std::vector<int> distances(neighbours_.size(), -1);
  distances[destination] = 0;
  std::vector<int> reached{destination};
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const int node = reached[i];
    for (const int next : neighbours_[node]) {
      if (distances[next] < 0) {
        distances[next] = distances[node] + 1;
        if (next >= nic_count_) reached.push_back(next);
      }
      if (distances[next] == distances[node] + 1) next_hops_[next].push_back(node);
    }
  }
}

std::optional<int> Ns3Ecmp::port_for(const std::vector<int>& nodes, int source_port) {
  constexpr std::uint32_t seed_of_nics = 0x8badf00d;
  constexpr std::uint32_t usual_port = 100;
  aim_at(nodes.back());
  const auto is_followed = [&](const auto& takes) {
    return std::ranges::adjacent_find(nodes, std::not_fn(takes)) == nodes.end();
  };
  if (!is_followed(
          [&](int node, int next) { return std::ranges::count(next_hops_[node], next) > 0; }))
    return std::nullopt;
  for (std::uint32_t port = usual_port; port <= UINT16_MAX; ++port) {
    const std::array words{address_of(nodes.front()), address_of(nodes.back()),
                           static_cast<std::uint32_t>(source_port) | port << 16U};
    if (is_followed([&](int node, int next) {
          const std::vector<int>& hops = next_hops_[node];
          return hops[flow_hash(words, node < nic_count_ ? seed_of_nics : node) % hops.size()] ==
                 next;
        }))
      return port;
  }
  return std::nullopt;
}

}  // namespace crosstalk
