#include "placement/partition.hpp"

#include <metis.h>

#include <array>
#include <numeric>
#include <set>
#include <utility>

#include "core/error.hpp"

namespace crosstalk {
namespace {

using Edge = TrafficGraph::Edge;
using Graph = std::vector<std::vector<Edge>>;
/// The part of each vertex.
using Labels = std::vector<int>;

double cut_of(const Graph& graph, const Labels& labels) {
  double cut = 0;
  for (int vertex = 0; vertex < std::ssize(graph); ++vertex)
    for (const Edge& edge : graph[vertex])
      if (edge.to < vertex && labels[edge.to] != labels[vertex]) cut += edge.bytes;
  return cut;
}

Labels bisect_with_metis(const Graph& graph, int left) {
  // METIS adds weights up in 32 bits.
  constexpr double weight_in_all = 1 << 29;
  double total = 0;
  for (const auto& edges : graph)
    for (const Edge& edge : edges) total += edge.bytes;
  std::vector<idx_t> firsts{0};
  std::vector<idx_t> neighbours;
  std::vector<idx_t> weights;
  for (const auto& edges : graph) {
    for (const Edge& edge : edges) {
      neighbours.push_back(edge.to);
      weights.push_back(1 + static_cast<idx_t>(edge.bytes / total * weight_in_all));
    }
    firsts.push_back(static_cast<idx_t>(neighbours.size()));
  }
  auto vertices = static_cast<idx_t>(graph.size());
  idx_t constraints = 1;
  idx_t parts = 2;
  idx_t cut = 0;
  const real_t share = static_cast<real_t>(left) / static_cast<real_t>(vertices);
  std::array<real_t, 2> shares{share, 1 - share};
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_SEED] = 1;
  options[METIS_OPTION_NCUTS] = 2;
  std::vector<idx_t> labels(graph.size());
  if (METIS_PartGraphRecursive(&vertices, &constraints, firsts.data(), neighbours.data(), nullptr,
                               nullptr, weights.data(), &parts, shares.data(), nullptr,
                               options.data(), &cut, labels.data()) != METIS_OK)
    throw RunError("METIS could not divide the job's traffic; use placement = \"packed\"");
  return {labels.begin(), labels.end()};
}

/// METIS only comes near the sizes asked for, and a rack cannot hold one more. This moves the
/// vertices that cost least until side 0 has exactly `left`.
void balance(const Graph& graph, Labels& labels, int left) {
  const auto on_left = std::ranges::count(labels, 0);
  const int fuller = on_left > left ? 0 : 1;
  std::vector<double> costs(graph.size());
  std::set<std::pair<double, int>> movable;
  for (int vertex = 0; vertex < std::ssize(graph) && on_left != left; ++vertex) {
    if (labels[vertex] != fuller) continue;
    for (const Edge& edge : graph[vertex])
      costs[vertex] += labels[edge.to] == fuller ? edge.bytes : -edge.bytes;
    movable.emplace(costs[vertex], vertex);
  }
  for (auto excess = std::abs(on_left - left); excess > 0; --excess) {
    const int vertex = movable.extract(movable.begin()).value().second;
    labels[vertex] = 1 - fuller;
    for (const Edge& edge : graph[vertex])
      if (movable.erase({costs[edge.to], edge.to}) != 0)
        movable.emplace(costs[edge.to] -= 2 * edge.bytes, edge.to);
  }
}

/// Tries every division that could beat the one that it starts from.
class ExhaustiveSearch {
 public:
  ExhaustiveSearch(const Graph& graph, const std::vector<int>& capacities, Labels start)
      : graph_(graph),
        capacities_(capacities),
        sizes_(capacities.size()),
        labels_(graph.size()),
        best_(std::move(start)),
        best_cut_(cut_of(graph, best_)) {
    // No division needs more parts than it has vertices, nor any but the largest.
    parts_.resize(capacities.size());
    std::iota(parts_.begin(), parts_.end(), 0);
    std::ranges::stable_sort(parts_, std::greater{}, [&](int part) { return capacities[part]; });
    parts_.resize(std::min(parts_.size(), graph.size()));
  }

  Labels best() && {
    extend(0, 0);
    return std::move(best_);
  }

 private:
  void extend(int vertex, double cut) {
    if (cut >= best_cut_ || --tries_left_ < 0) return;
    if (vertex == std::ssize(graph_)) {
      best_ = labels_;
      best_cut_ = cut;
      return;
    }
    int empty_tried = 0;  // the capacity of the last empty part: another such is no different
    for (const int part : parts_) {
      if (sizes_[part] == capacities_[part]) continue;
      if (sizes_[part] == 0 && std::exchange(empty_tried, capacities_[part]) == capacities_[part])
        continue;
      double added = 0;
      for (const Edge& edge : graph_[vertex])
        if (edge.to < vertex && labels_[edge.to] != part) added += edge.bytes;
      labels_[vertex] = part;
      ++sizes_[part];
      extend(vertex + 1, cut + added);
      --sizes_[part];
    }
  }

  const Graph& graph_;
  const std::vector<int>& capacities_;
  std::vector<int> parts_;
  std::vector<int> sizes_;
  Labels labels_;
  Labels best_;
  double best_cut_;
  int tries_left_ = 1 << 23;  ///< more than the ways to divide twelve things into equal parts
};

/// How many members each part takes when as few parts as possible are used.
std::vector<int> fewest_parts(int members, const std::vector<int>& capacities) {
  std::multiset<std::pair<int, int>> unused;
  for (int part = 0; part < std::ssize(capacities); ++part) unused.emplace(capacities[part], part);
  std::vector<int> sizes(capacities.size());
  while (members > 0) {
    const auto fitting = unused.lower_bound({std::min(members, unused.rbegin()->first), 0});
    sizes[fitting->second] = std::min(members, fitting->first);
    members -= sizes[fitting->second];
    unused.erase(fitting);
  }
  return sizes;
}

}  // namespace

TrafficGraph::TrafficGraph(const Demand& demand, int positions) : edges_(positions) {
  constexpr int most_pairs_a_member = 128;
  for (const Traffic& traffic : demand) {
    const std::int64_t members = traffic.senders.count + traffic.receivers.count;
    if (traffic.bytes == 0 || traffic.pairs() > members * most_pairs_a_member / 2) continue;
    traffic.for_each_pair([&](int from, int to) {
      edges_[from].push_back({to, static_cast<double>(traffic.bytes)});
      edges_[to].push_back({from, static_cast<double>(traffic.bytes)});
    });
  }
  for (std::vector<Edge>& edges : edges_) {
    std::ranges::sort(edges, {}, &Edge::to);
    std::vector<Edge> merged;
    for (const Edge& edge : edges) {
      if (merged.empty() || merged.back().to != edge.to) merged.push_back({edge.to, 0});
      merged.back().bytes += edge.bytes;
    }
    edges = std::move(merged);
  }
}

Partitioner::Subgraph Partitioner::among(const std::vector<int>& members) {
  for (int i = 0; i < std::ssize(members); ++i) index_[members[i]] = i;
  Subgraph graph(members.size());
  for (const int member : members)
    for (const Edge& edge : graph_.edges(member))
      if (index_[edge.to] >= 0) graph[index_[member]].push_back({index_[edge.to], edge.bytes});
  for (const int member : members) index_[member] = -1;
  return graph;
}

void Partitioner::bisect(const std::vector<int>& members, std::span<const Share> shares,
                         std::vector<std::vector<int>>& parts) {
  if (shares.size() == 1) {
    parts[shares.front().part] = members;
    return;
  }
  const auto first_half = shares.first(shares.size() / 2);
  int left = 0;
  for (const Share& share : first_half) left += share.size;
  const Subgraph graph = among(members);
  Labels labels(members.size(), 1);
  std::fill_n(labels.begin(), left, 0);
  if (const double in_order = cut_of(graph, labels); in_order > 0) {
    Labels found = bisect_with_metis(graph, left);
    balance(graph, found, left);
    if (cut_of(graph, found) < in_order) labels = std::move(found);
  }
  std::array<std::vector<int>, 2> halves;
  for (std::size_t i = 0; i < members.size(); ++i) halves.at(labels[i]).push_back(members[i]);
  bisect(halves[0], first_half, parts);
  bisect(halves[1], shares.subspan(first_half.size()), parts);
}

std::vector<std::vector<int>> Partitioner::divide(const std::vector<int>& members,
                                                  const std::vector<int>& capacities) {
  constexpr std::size_t most_for_exhaustive_search = 12;
  const std::vector<int> sizes = fewest_parts(static_cast<int>(members.size()), capacities);
  std::vector<Share> shares;
  Labels labels;
  for (int part = 0; part < std::ssize(sizes); ++part) {
    if (sizes[part] > 0) shares.push_back({part, sizes[part]});
    labels.insert(labels.end(), sizes[part], part);
  }

  const Subgraph graph = among(members);
  std::vector<std::vector<int>> parts(capacities.size());
  if (members.size() <= most_for_exhaustive_search) {
    labels = ExhaustiveSearch(graph, capacities, std::move(labels)).best();
  } else if (shares.size() < members.size()) {
    bisect(members, shares, parts);
    Labels found(members.size());
    for (int part = 0; part < std::ssize(parts); ++part)
      for (const int member : std::exchange(parts[part], {}))
        found[std::ranges::lower_bound(members, member) - members.begin()] = part;
    if (cut_of(graph, found) < cut_of(graph, labels)) labels = std::move(found);
  }
  for (std::size_t i = 0; i < members.size(); ++i) parts[labels[i]].push_back(members[i]);
  return parts;
}

}  // namespace crosstalk
