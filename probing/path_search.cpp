#include "probing/path_search.hpp"

#include <set>

#include "topology/fabric_routes.hpp"

namespace crosstalk {

std::vector<Trace> search_paths(const PathSearch& search,
                                const std::function<TracedRoute(int entropy_index)>& trace) {
  constexpr int most_broken = 3;
  const FlowKey key = search.key;
  std::vector<Trace> traces;
  std::set<std::vector<std::string>> seen;
  for (int index = 0, stale = 0, broken = 0;
       index < search.most_entropy_indices && !has_seen_all_paths(stale, seen.size()) &&
       broken < most_broken;
       ++index) {
    const TracedRoute route = trace(index);
    broken += route.is_whole ? 0 : 1;
    stale = seen.insert(route.hops).second ? 0 : stale + 1;
    if (stale == 0) {
      traces.push_back({key.source, key.destination, key.flow, index, {}, route.is_whole});
      traces.back().hops.reserve(route.hops.size());
      for (const std::string& address : route.hops) traces.back().hops.push_back({address});
    }
    if (route.is_whole && route.hops.size() < 2) break;  // under one switch
  }
  return traces;
}

}  // namespace crosstalk
