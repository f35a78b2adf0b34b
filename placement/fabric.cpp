#include "placement/fabric.hpp"

#include <algorithm>
#include <limits>

namespace crosstalk {

int Fabric::host_count() const {
  return static_cast<int>(std::ranges::count_if(nodes, &Node::is_host));
}

Rate Fabric::slowest_host_link() const {
  Rate slowest{std::numeric_limits<double>::infinity()};
  for (const Link& link : links)
    if (nodes[link.lower].is_host) slowest = std::min(slowest, link.rate);
  return slowest;
}

std::vector<std::vector<int>> Fabric::links_by_node() const {
  std::vector<std::vector<int>> attached(nodes.size());
  for (int link = 0; link < std::ssize(links); ++link) {
    attached[links[link].lower].push_back(link);
    attached[links[link].upper].push_back(link);
  }
  return attached;
}

std::vector<std::vector<int>> Fabric::next_links_towards(int host) const {
  const auto attached = links_by_node();
  std::vector<std::vector<int>> next_links(nodes.size());
  std::vector<int> hops(nodes.size(), -1);
  std::vector<int> reached{host};
  hops[host] = 0;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const int node = reached[i];
    for (const int link : attached[node]) {
      const int neighbour = links[link].other_end(node);
      if (hops[neighbour] < 0) {
        hops[neighbour] = hops[node] + 1;
        if (!nodes[neighbour].is_host) reached.push_back(neighbour);
      }
      if (hops[neighbour] == hops[node] + 1) next_links[neighbour].push_back(link);
    }
  }
  return next_links;
}

}  // namespace crosstalk
