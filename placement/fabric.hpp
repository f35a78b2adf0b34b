#pragma once

#include <string>
#include <vector>

#include "core/units.hpp"

namespace crosstalk {

/// Hosts and switches, and the cables between them. Hosts forward nothing.
struct Fabric {
  struct Node {
    std::string name;
    bool is_host = false;
  };

  /// A full-duplex cable between two nodes. `lower` is the end nearer the hosts.
  struct Link {
    int lower = 0;
    int upper = 0;
    Rate rate;

    [[nodiscard]] int other_end(int node) const { return node == lower ? upper : lower; }
  };

  std::vector<Node> nodes;  ///< hosts come first
  std::vector<Link> links;

  [[nodiscard]] int host_count() const;
  [[nodiscard]] Rate slowest_host_link() const;
  /// For each node, its links.
  [[nodiscard]] std::vector<std::vector<int>> links_by_node() const;
  /// For each node, the links that begin a shortest path from it to `host`.
  [[nodiscard]] std::vector<std::vector<int>> next_links_towards(int host) const;
};

}  // namespace crosstalk
