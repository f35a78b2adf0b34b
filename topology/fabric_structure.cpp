#include "topology/fabric_structure.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/disjoint_sets.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// Spines often carry a few service hosts. Such a switch has more cables to fuller leaves than to
/// NICs.
std::ptrdiff_t spine_evidence(const Adjacency& adjacency, const std::vector<int>& tiers, int node) {
  const auto own_nics = std::ssize(adjacency.nics(node));
  std::ptrdiff_t cables = 0;
  std::set<int> leaves;
  for (const auto& neighbour : adjacency.switches(node))
    if (tiers[neighbour.node] == 1 && std::ssize(adjacency.nics(neighbour.node)) > own_nics) {
      ++cables;
      leaves.insert(neighbour.node);
    }
  return leaves.size() < 2 ? 0 : cables - own_nics;
}

void find_leaves(const Fabric& fabric, const Adjacency& adjacency, std::vector<int>& tiers) {
  std::vector<int> candidates;
  for (int node = fabric.nic_count(); node < fabric.node_count(); ++node)
    if (tiers[node] == 0 && !adjacency.nics(node).empty()) candidates.push_back(node);
  for (const int node : candidates) tiers[node] = 1;
  std::ranges::stable_sort(candidates, {}, [&](int node) { return adjacency.nics(node).size(); });
  for (const int node : candidates)
    if (spine_evidence(adjacency, tiers, node) > 0) tiers[node] = 0;
}

/// A switch with no hosts under it is found from above, so it is as far from the hosts as a switch
/// two tiers higher would be. Unlike that one, it joins nothing that some one of its peers does
/// not.
bool has_peer_below(const Adjacency& adjacency, const std::vector<int>& depths, int node) {
  const auto nearer = [&](int from) {
    std::set<int> found;
    for (const auto& neighbour : adjacency.switches(from))
      if (depths[neighbour.node] == depths[from] - 1) found.insert(neighbour.node);
    return found;
  };
  const std::set<int> parents = nearer(node);
  std::map<int, std::size_t> shared;
  for (const int parent : parents)
    for (const int peer : nearer(parent)) ++shared[peer];
  // A spine has few peers, and each may lack a cable.
  const std::size_t needed = depths[node] == 3 ? parents.size() : parents.size() / 2 + 1;
  return std::ranges::any_of(shared, [&](const auto& peer) { return peer.second >= needed; });
}

/// `reached` has the switches in order of their depths, which are their distances from the hosts.
void set_tiers(Fabric& fabric, const Adjacency& adjacency, const std::vector<int>& depths,
               const std::vector<int>& reached) {
  std::vector<int> beyond(depths.size());  // the longest way on from each
  for (auto node = reached.rbegin(); node != reached.rend(); ++node)
    for (const auto& neighbour : adjacency.switches(*node))
      if (depths[neighbour.node] > depths[*node])
        beyond[*node] = std::max(beyond[*node], beyond[neighbour.node] + 1);
  for (const int node : reached) {
    int& tier = fabric.switches[node - fabric.nic_count()].tier;
    if (tier > 0) continue;
    int above = 0;
    for (const auto& neighbour : adjacency.switches(node))
      if (depths[neighbour.node] < depths[node] && depths[neighbour.node] > 0)
        above = std::max(above, fabric.tier_of(neighbour.node));
    const bool is_past_the_top = above > 0 && above < depths[node] - 1;
    // There must be tiers left for what lies beyond, unless that is one switch behind a border
    // leaf.
    const bool has_room = depths[node] - 2 - beyond[node] >= (depths[node] == 3 ? 0 : 1);
    const bool turns_down =
        depths[node] >= 3 && has_room && has_peer_below(adjacency, depths, node);
    tier = is_past_the_top || turns_down ? std::max(above - 1, 1) : depths[node];
  }
  for (Fabric::Switch& apart : fabric.switches) apart.tier = std::max(apart.tier, 1);
}

void infer_tiers(Fabric& fabric, const Adjacency& adjacency) {
  std::vector<int> tiers(fabric.node_count());
  for (int node = 0; node < fabric.node_count(); ++node) tiers[node] = fabric.tier_of(node);
  find_leaves(fabric, adjacency, tiers);
  std::vector<int> reached;
  for (int node = fabric.nic_count(); node < fabric.node_count(); ++node)
    if (tiers[node] > 0) reached.push_back(node);
  std::ranges::stable_sort(reached, {}, [&](int node) { return tiers[node]; });
  for (std::size_t i = 0; i < reached.size(); ++i)
    for (const auto& neighbour : adjacency.switches(reached[i]))
      if (tiers[neighbour.node] == 0) {
        tiers[neighbour.node] = tiers[reached[i]] + 1;
        reached.push_back(neighbour.node);
      }
  set_tiers(fabric, adjacency, tiers, reached);
}

void orient_links(Fabric& fabric) {
  const auto height = [&](int node) { return std::pair{fabric.tier_of(node), node}; };
  for (std::size_t index = 0; index < fabric.links.size(); ++index) {
    Fabric::Link& link = fabric.links[index];
    if (height(link.lower) < height(link.upper)) continue;
    std::swap(link.lower, link.upper);
    if (!fabric.ports.empty()) std::swap(fabric.ports[index].lower, fabric.ports[index].upper);
  }
}

void number_parallel_links(Fabric& fabric, const Adjacency& adjacency) {
  std::vector<int> cables(fabric.node_count());
  for (int node = 0; node < fabric.node_count(); ++node) {
    for (const auto& [link, other] : adjacency.all(node))
      if (other > node) fabric.links[link].parallel = cables[other]++;
    for (const auto& [link, other] : adjacency.all(node))
      if (other > node && cables[other] == 1) fabric.links[link].parallel = -1;
    for (const auto& neighbour : adjacency.all(node)) cables[neighbour.node] = 0;
  }
}

/// A pod is the hosts that the first two tiers join.
void find_pods(Fabric& fabric) {
  DisjointSets joined(fabric.node_count());
  for (const Fabric::Link& link : fabric.links)
    if (fabric.tier_of(link.upper) <= 2) joined.join(link.upper, link.lower);
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    joined.join(fabric.hosts[fabric.nics[nic].host].first_nic, nic);
  std::vector<int> pods(fabric.node_count(), -1);
  int count = 0;
  for (Fabric::Host& host : fabric.hosts) {
    int& pod = pods[joined.find(host.first_nic)];
    if (pod < 0) pod = count++;
    host.pod = pod;
  }
}

}  // namespace

void check_fabric_size(std::int64_t nics, std::int64_t links) {
  if (nics > most_ranks) throw InputError("it has {} NICs, and the limit is {}", nics, most_ranks);
  if (links > most_links) throw InputError("it has more than {} links", most_links);
}

void derive_structure(Fabric& fabric) {
  const Adjacency adjacency(fabric);
  if (std::ranges::count(fabric.switches, 0, &Fabric::Switch::tier) > 0)
    infer_tiers(fabric, adjacency);
  orient_links(fabric);
  number_parallel_links(fabric, adjacency);
  for (int nic = 0; nic < fabric.nic_count(); ++nic) {
    const auto leaves = adjacency.switches(nic);
    fabric.nics[nic].leaf = leaves.empty() ? -1 : leaves.front().node - fabric.nic_count();
  }
  find_pods(fabric);
}

}  // namespace crosstalk
