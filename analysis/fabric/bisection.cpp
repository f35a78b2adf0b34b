#include "analysis/fabric/bisection.hpp"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>
#include <cmath>
#include <numeric>

namespace crosstalk {
namespace {

using Capacity = std::int64_t;
using GraphTraits = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>;
struct Arc {
  Capacity capacity = 0;
  Capacity residual = 0;
  GraphTraits::edge_descriptor reverse;
};
using Network =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Arc>;

constexpr int flow_source = 0;
constexpr int flow_sink = 1;

/// For each node, its vertex: the NICs of each half are one.
std::vector<int> vertices_of(const Fabric& fabric) {
  const auto& sides = fabric.torus_shape;
  const auto longest = std::ranges::max_element(sides);
  const int stride =
      sides.empty() ? 1 : std::accumulate(longest + 1, sides.end(), 1, std::multiplies{});
  std::vector<int> order(fabric.hosts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int host) {
    if (!sides.empty()) return std::pair{host / stride % *longest, 0};
    return std::pair{fabric.hosts[host].pod, fabric.nics[fabric.hosts[host].first_nic].leaf};
  });
  std::vector<int> vertices(fabric.node_count());
  std::iota(vertices.begin() + fabric.nic_count(), vertices.end(), 2);
  for (std::size_t place = 0; place < order.size(); ++place) {
    const Fabric::Host& host = fabric.hosts[order[place]];
    std::fill_n(vertices.begin() + host.first_nic, host.nic_count,
                place < order.size() / 2 ? flow_source : flow_sink);
  }
  return vertices;
}

template <class CapacityOf>
Capacity greatest_flow(const Fabric& fabric, const std::vector<int>& vertices,
                       CapacityOf capacity_of) {
  Network network(fabric.switches.size() + 2);
  const auto add_arc = [&](int from, int to, Capacity capacity) {
    if (from == to || from == flow_sink || to == flow_source) return;
    const auto forward = add_edge(from, to, Arc{capacity}, network).first;
    const auto backward = add_edge(to, from, Arc{0, 0, forward}, network).first;
    network[forward].reverse = backward;
  };
  for (const Fabric::Link& link : fabric.links) {
    add_arc(vertices[link.lower], vertices[link.upper], capacity_of(link));
    add_arc(vertices[link.upper], vertices[link.lower], capacity_of(link));
  }
  return boost::push_relabel_max_flow(network, flow_source, flow_sink, get(&Arc::capacity, network),
                                      get(&Arc::residual, network), get(&Arc::reverse, network),
                                      get(boost::vertex_index, network));
}

}  // namespace

Bisection bisection_of(const Fabric& fabric) {
  constexpr std::size_t most_links = 1'000'000;
  if (fabric.host_count() < 2) return {.absent_because = "there are fewer than two hosts"};
  if (fabric.links.size() > most_links)
    return {.absent_because = "it is not computed for over a million links"};
  const std::vector<int> vertices = vertices_of(fabric);
  const auto is_undescribed = [&](const Fabric::Link& link) {
    return link.notional && !fabric.is_nic(link.lower);
  };
  Bisection bisection;
  if (fabric.cables_known && std::ranges::none_of(fabric.links, is_undescribed))
    bisection.links = greatest_flow(fabric, vertices, [](const Fabric::Link& link) -> Capacity {
      return link.notional ? most_links : 1;
    });
  if (!std::ranges::all_of(fabric.links, [](const auto& link) { return link.rate.has_value(); })) {
    bisection.absent_because = "some links have no rate";
    return bisection;
  }
  // In kb/s, the least rate that there is, the sum of all rates cannot overflow.
  const auto kilobits = [](const Fabric::Link& link) -> Capacity {
    return std::llround(link.rate.value_or(Rate{}).bits_per_second / 1e3);
  };
  const auto flow = static_cast<double>(greatest_flow(fabric, vertices, kilobits));
  bisection.rate = Rate{1e3 * flow};
  std::vector<Capacity> offered(2);
  for (const Fabric::Link& link : fabric.links)
    for (const int node : {link.lower, link.upper})
      if (fabric.is_nic(node)) offered[vertices[node]] += kilobits(link);
  if (const Capacity full = std::ranges::min(offered); full > 0)
    bisection.share_of_full = flow / static_cast<double>(full);
  return bisection;
}

}  // namespace crosstalk
