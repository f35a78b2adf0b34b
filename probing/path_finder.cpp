#include "probing/path_finder.hpp"

#include <set>

#include "core/text.hpp"

namespace crosstalk {

void PathFinder::trace(const std::vector<PathQuery>& queries) {
  std::vector<Prober::Search> searches;
  for (const PathQuery& query : queries)
    if (memory_.can_trace(*query.transport)) searches.push_back(query.search);
  std::set<RankPair> pairs;
  for (const Prober::Search& search : searches)
    pairs.insert({search.key.source, search.key.destination});
  // The way back shows whether switches answer with one address, and which addresses are one
  // switch's.
  for (const RankPair& pair : pairs)
    if (!pairs.contains({pair.destination, pair.source}))
      searches.push_back({{pair.destination, pair.source, 0}});
  for (Trace& trace : prober_.trace(std::move(searches))) found_.traces.push_back(std::move(trace));

  found_.map = map_traces(found_.traces, memory_.ends, own_.context.cluster.fabric.get(), links_);
  for (auto& [key, known] : found_.flows)
    if (known.learnt == "traced") known = {};
  for (std::size_t i = 0; i < found_.traces.size(); ++i) {
    const Trace& trace = found_.traces[i];
    const Path& path = found_.map.paths[i];
    if (path.empty()) continue;
    KnownPaths& known = found_.flows[{trace.source, trace.destination, trace.flow}];
    if (known.learnt != "traced") known = {"traced"};
    if (std::ranges::count(known.paths, path) > 0) continue;
    std::vector<std::string> hops(trace.hops.size());
    std::ranges::transform(trace.hops, hops.begin(), &Hop::address);
    known.paths.push_back(path);
    known.entropy_indices.push_back(trace.entropy_index);
    known.hops.push_back(join(hops, "\n"));
  }
}

void PathFinder::read_blueprint(const PathQuery& query, Routes& routes) {
  const Cluster& cluster = own_.context.cluster;
  const FlowKey key = query.search.key;
  const int from = cluster.nic_of_rank[key.source];
  const int to = cluster.nic_of_rank[key.destination];
  KnownPaths& known = found_.flows[key];
  const auto add = [&](std::string_view learnt, Path path, int entropy_index) {
    if (path.empty()) return;
    known.learnt = learnt;
    known.paths.push_back(std::move(path));
    known.entropy_indices.push_back(entropy_index);
    known.hops.emplace_back();
  };
  const bool has_tables =
      cluster.fabric->has_exact_routes() && !cluster.fabric->routes_by_destination;
  if (!has_tables || !memory_.is_infiniband || query.transport->name != "verbs" ||
      query.transport->paths == Paths::native)
    return add(has_tables ? "tables" : "blueprint", routes.only_path(from, to), 0);
  for (int entropy_index = 0;
       entropy_index < std::min(query.search.most_entropy_indices, 1 << memory_.lmc);
       ++entropy_index)
    add("tables",
        routes.path_by_lid(from, to, path_bits_of(own_.entropy, key, entropy_index, memory_.lmc)),
        entropy_index);
}

const Discovery& PathFinder::find(const std::vector<PathQuery>& queries) {
  const Fabric* blueprint = own_.context.cluster.fabric.get();
  if (may_trace_ && (blueprint == nullptr || blueprint->forwarding != Forwarding::adaptive))
    trace(queries);
  std::optional<Routes> routes;
  for (const PathQuery& query : queries) {
    KnownPaths& known = found_.flows[query.search.key];
    if (known.learnt == "traced" || blueprint == nullptr) continue;
    known = {};
    if (!routes) routes.emplace(*blueprint);
    read_blueprint(query, *routes);
  }
  return found_;
}

}  // namespace crosstalk
