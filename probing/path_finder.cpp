#include "probing/path_finder.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace crosstalk {

std::string_view name_of(PathSource source) {
  constexpr std::array<std::string_view, 5> names{"unknown", "traced", "tables", "blueprint",
                                                  "measured"};
  return names.at(static_cast<std::size_t>(source));
}

void PathFinder::trace(const std::vector<PathQuery>& queries, Discovery& found) const {
  std::vector<PathSearch> searches;
  for (const PathQuery& query : queries)
    if (cluster_.can_trace(*query.transport)) searches.push_back(query.search);
  std::set<RankPair> pairs;
  for (const PathSearch& search : searches)
    pairs.insert({search.key.source, search.key.destination});
  // The return path shows whether switches answer with one address, and which addresses are one
  // switch's.
  for (const RankPair& pair : pairs)
    if (!pairs.contains({pair.destination, pair.source}))
      searches.push_back({{pair.destination, pair.source, 0}});
  if (!searches.empty())
    std::ranges::move(prober_.trace(searches), std::back_inserter(found.traces));

  found.map = map_traces(found.traces, ends_, cluster_.fabric.get(), links_);
  for (auto& [key, known] : found.flows)
    if (known.source == PathSource::traced) known = {};
  for (int i = 0; i < std::ssize(found.traces); ++i) {
    const Trace& trace = found.traces[i];
    const Path& path = found.map.paths[i];
    if (path.empty()) continue;
    KnownPaths& known = found.flows[{trace.source, trace.destination, trace.flow}];
    if (known.source != PathSource::traced) known = {PathSource::traced};
    if (std::ranges::count(known.paths, path) > 0) continue;
    known.paths.push_back(path);
    known.entropy_indices.push_back(trace.entropy_index);
    known.traces.push_back(i);
  }
}

KnownPaths PathFinder::read_fabric(const PathQuery& query, Routes& routes) const {
  const FlowKey key = query.search.key;
  const int from = cluster_.nic_of_rank[key.source];
  const int to = cluster_.nic_of_rank[key.destination];
  const bool has_tables =
      cluster_.fabric->has_exact_routes() && !cluster_.fabric->routes_by_destination;
  KnownPaths known;
  const auto add = [&](Path path, int entropy_index) {
    if (path.empty()) return;
    known.source = has_tables ? PathSource::tables : PathSource::blueprint;
    known.paths.push_back(std::move(path));
    known.entropy_indices.push_back(entropy_index);
  };
  const bool sets_path_bits = cluster_.is_infiniband &&
                              query.transport->traits.owns_queue_pairs() &&
                              query.transport->paths != Paths::native;
  if (!has_tables || !sets_path_bits) {
    constexpr std::size_t under_one_switch = 2;
    Path path = routes.only_path(from, to);
    // Routes by destination are those of a port's first LID, and say nothing of its others.
    if (sets_path_bits && cluster_.least_lmc > 0 && cluster_.fabric->has_exact_routes() &&
        path.size() > under_one_switch)
      path.clear();
    add(std::move(path), 0);
    return known;
  }
  const int lmc = cluster_.least_lmc;
  for (int index = 0; index < std::min(query.search.most_entropy_indices, 1 << lmc); ++index)
    add(routes.path_by_lid(from, to, path_bits_of(prober_.entropy(), key, index, lmc)), index);
  return known;
}

void PathFinder::find(const std::vector<PathQuery>& queries, Discovery& found) const {
  const Fabric* blueprint = cluster_.fabric.get();
  if (may_trace_ && (blueprint == nullptr || blueprint->forwarding != Forwarding::adaptive))
    trace(queries, found);
  std::optional<Routes> routes;
  for (const PathQuery& query : queries) {
    KnownPaths& known = found.flows[query.search.key];
    if (known.source == PathSource::traced || blueprint == nullptr) continue;
    if (!routes) routes.emplace(*blueprint);
    known = read_fabric(query, *routes);
  }
}

}  // namespace crosstalk
