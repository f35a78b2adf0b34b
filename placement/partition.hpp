#pragma once

#include <span>
#include <vector>

#include "patterns/demand.hpp"

namespace crosstalk {

/// The bytes that each two positions of a job exchange, both directions together.
class TrafficGraph {
 public:
  struct Edge {
    int to;
    double bytes;
  };

  /// Groups too large to list are left out. In them everyone sends to everyone, so that the fewest
  /// and fullest parts are the best whoever is in them.
  TrafficGraph(const Demand& demand, int positions);

  [[nodiscard]] int size() const { return static_cast<int>(edges_.size()); }
  [[nodiscard]] std::span<const Edge> edges(int position) const { return edges_[position]; }

 private:
  std::vector<std::vector<Edge>> edges_;
};

/// Divides sets of a graph's positions so that few bytes run between the parts.
class Partitioner {
 public:
  explicit Partitioner(const TrafficGraph& graph) : graph_(graph), index_(graph.size(), -1) {}

  /// The members of each part, none above its capacity, and each in rising order. A dozen members
  /// or fewer are divided by exhaustive search, and more by METIS.
  std::vector<std::vector<int>> divide(const std::vector<int>& members,
                                       const std::vector<int>& capacities);

 private:
  using Subgraph = std::vector<std::vector<TrafficGraph::Edge>>;
  struct Share {
    int part;
    int size;
  };

  Subgraph among(const std::vector<int>& members);
  void bisect(const std::vector<int>& members, std::span<const Share> shares,
              std::vector<std::vector<int>>& parts);

  const TrafficGraph& graph_;
  std::vector<int> index_;  ///< of each position in the set at hand, or -1
};

}  // namespace crosstalk
