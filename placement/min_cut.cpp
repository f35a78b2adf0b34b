#include "placement/min_cut.hpp"

#include <array>
#include <numeric>
#include <set>

#include "placement/footprint.hpp"
#include "placement/partition.hpp"

namespace crosstalk {
namespace {

constexpr std::array tiers{&Location::pod, &Location::rack, &Location::host};

class TierByTier {
 public:
  TierByTier(const TrafficGraph& graph, std::span<const Location> locations)
      : graph_(graph), locations_(locations), partitioner_(graph), ranks_(graph.size()) {}

  std::vector<int> place(const std::vector<int>& free) && {
    std::vector<int> positions(graph_.size());
    std::iota(positions.begin(), positions.end(), 0);
    descend(0, positions, free);
    for (const std::vector<int>& mates : hosts_) align_rails(mates);
    return std::move(ranks_);
  }

 private:
  void descend(std::size_t tier, const std::vector<int>& positions, const std::vector<int>& free) {
    if (tier == tiers.size()) {
      for (std::size_t i = 0; i < positions.size(); ++i) ranks_[positions[i]] = free[i];
      hosts_.push_back(positions);
      return;
    }
    const auto units = group_by(free, locations_, tiers.at(tier));
    std::vector<int> capacities;
    capacities.reserve(units.size());
    for (const auto& unit : units) capacities.push_back(static_cast<int>(unit.size()));
    const auto parts = partitioner_.divide(positions, capacities);
    for (std::size_t unit = 0; unit < units.size(); ++unit)
      if (!parts[unit].empty()) descend(tier + 1, parts[unit], units[unit]);
  }

  [[nodiscard]] double bytes_between_leaves(int position) const {
    const Location& own = locations_[ranks_[position]];
    double bytes = 0;
    for (const TrafficGraph::Edge& edge : graph_.edges(position)) {
      const Location& other = locations_[ranks_[edge.to]];
      if (other.host != own.host && other.leaf != own.leaf) bytes += edge.bytes;
    }
    return bytes;
  }

  /// Where a host's NICs are on different leaves, it matters which position has which.
  void align_rails(const std::vector<int>& mates) {
    for (const int one : mates)
      for (const int other : mates) {
        if (locations_[ranks_[one]].leaf == locations_[ranks_[other]].leaf) continue;
        const double before = bytes_between_leaves(one) + bytes_between_leaves(other);
        std::swap(ranks_[one], ranks_[other]);
        if (bytes_between_leaves(one) + bytes_between_leaves(other) >= before)
          std::swap(ranks_[one], ranks_[other]);
      }
  }

  const TrafficGraph& graph_;
  std::span<const Location> locations_;
  Partitioner partitioner_;
  std::vector<int> ranks_;
  std::vector<std::vector<int>> hosts_;  ///< the positions on each
};

}  // namespace

std::vector<int> place_by_min_cut(const Demand& demand, std::span<const Location> locations,
                                  const std::vector<int>& free, const std::vector<int>& packed) {
  const TrafficGraph graph(demand, static_cast<int>(packed.size()));
  const auto footprint = [&](const std::vector<int>& ranks) {
    return footprint_of({demand, locations_of(ranks, locations)});
  };
  const Footprint to_beat = footprint(packed);
  const std::set<int> in_packed(packed.begin(), packed.end());
  std::vector<int> choice = free;
  // What is best for the pods can cost more below them. The ranks of `packed` are the second try.
  while (true) {
    std::vector<int> ranks = TierByTier(graph, locations).place(choice);
    const Footprint found = footprint(ranks);
    if (found.pod.bytes <= to_beat.pod.bytes && found.leaf.bytes <= to_beat.leaf.bytes &&
        found.host.bytes <= to_beat.host.bytes)
      return ranks;
    if (std::erase_if(choice, [&](int rank) { return !in_packed.contains(rank); }) == 0)
      return packed;
  }
}

}  // namespace crosstalk
