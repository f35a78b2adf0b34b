#include "topology/locations.hpp"

#include <algorithm>
#include <numeric>

#include "core/disjoint_sets.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {
namespace {

std::vector<Location> locate_by_launch(std::span<const int> host_of_rank,
                                       std::span<const int> nic_of_rank) {
  std::vector<std::vector<int>> nics_of_host(std::ranges::max(host_of_rank) + 1);
  std::vector<Location> locations;
  for (int rank = 0; rank < std::ssize(host_of_rank); ++rank) {
    std::vector<int>& nics = nics_of_host[host_of_rank[rank]];
    const int nic = nic_of_rank.empty() ? rank : nic_of_rank[rank];
    const auto rail = std::ranges::find(nics, nic) - nics.begin();
    if (rail == std::ssize(nics)) nics.push_back(nic);
    locations.push_back({.host = host_of_rank[rank], .rail = static_cast<int>(rail)});
  }
  std::vector<int> first_nics{0};
  for (const auto& nics : nics_of_host)
    first_nics.push_back(first_nics.back() + static_cast<int>(nics.size()));
  for (Location& location : locations) location.nic = first_nics[location.host] + location.rail;
  return locations;
}

/// For each of the fabric's hosts, the first one that is in its rack.
std::vector<int> racks_of(const Fabric& fabric) {
  DisjointSets sets(fabric.host_count() + static_cast<int>(fabric.switches.size()));
  for (const Fabric::Nic& nic : fabric.nics)
    if (nic.leaf >= 0) sets.join(nic.host, fabric.host_count() + nic.leaf);
  std::vector<int> first_hosts(fabric.host_count() + fabric.switches.size(), -1);
  std::vector<int> racks;
  for (int host = 0; host < fabric.host_count(); ++host) {
    int& first = first_hosts[sets.find(host)];
    if (first < 0) first = host;
    racks.push_back(first);
  }
  return racks;
}

}  // namespace

std::vector<Location> locate_ranks(const Fabric* fabric, std::span<const int> host_of_rank,
                                   std::span<const int> nic_of_rank) {
  if (fabric == nullptr) return locate_by_launch(host_of_rank, nic_of_rank);
  const std::vector<int> racks = racks_of(*fabric);
  std::vector<Location> locations;
  locations.reserve(host_of_rank.size());
  for (std::size_t rank = 0; rank < host_of_rank.size(); ++rank) {
    const int nic = nic_of_rank[rank];
    const int leaf = fabric->nics[nic].leaf;
    locations.push_back({.host = host_of_rank[rank],
                         .rail = fabric->rail_of(nic),
                         .nic = nic,
                         .leaf = leaf >= 0 ? leaf : static_cast<int>(fabric->switches.size()),
                         .rack = racks[fabric->nics[nic].host],
                         .pod = fabric->pod_of(nic)});
  }
  return locations;
}

std::vector<Location> locations_of(std::span<const int> ranks, std::span<const Location> all) {
  std::vector<Location> locations;
  locations.reserve(ranks.size());
  for (const int rank : ranks) locations.push_back(all[rank]);
  return locations;
}

int count_distinct(std::span<const Location> locations, int Location::*unit) {
  std::vector<int> units;
  units.reserve(locations.size());
  for (const Location& location : locations) units.push_back(location.*unit);
  std::ranges::sort(units);
  return static_cast<int>(std::unique(units.begin(), units.end()) - units.begin());
}

std::vector<std::vector<int>> group_by(std::span<const int> indices,
                                       std::span<const Location> locations, int Location::*unit) {
  std::vector<std::vector<int>> groups;
  for (const int index : indices) {
    if (groups.empty() || locations[groups.back().back()].*unit != locations[index].*unit)
      groups.emplace_back();
    groups.back().push_back(index);
  }
  return groups;
}

}  // namespace crosstalk
