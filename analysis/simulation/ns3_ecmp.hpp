#pragma once

#include <optional>

#include "analysis/simulation/ns3_network.hpp"

namespace crosstalk {

/// The source port of the first flow between two nodes. Each further flow has the next.
inline constexpr int ns3_first_port = 10000;

/// Steers flows in HPCC's ns-3, which has no routes but hashes, by their destination ports.
class Ns3Ecmp {
 public:
  explicit Ns3Ecmp(const Ns3Network& network);

  /// A port with which a flow visits `nodes`. Nothing where that is not a shortest path. It is
  /// fastest for flows in the order of their destinations.
  std::optional<int> port_for(const std::vector<int>& nodes, int source_port);

 private:
  void aim_at(int destination);

  int nic_count_;
  std::vector<std::vector<int>> neighbours_;
  int destination_ = -1;
  std::vector<std::vector<int>> next_hops_;  ///< of each node, in the simulator's order
};

}  // namespace crosstalk
