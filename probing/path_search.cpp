#include "probing/path_search.hpp"

#include "topology/fabric_routes.hpp"

namespace crosstalk {

std::vector<Trace> search_paths(const PathSearch& search,
                                const std::function<TracedRoute(int entropy_index)>& trace,
                                RouteSet* known) {
  constexpr int most_broken = 3;
  const FlowKey key = search.key;
  std::vector<Trace> traces;
  RouteSet seen;
  int stale = 0;
  int broken = 0;
  for (int index = 0; index < search.most_entropy_indices &&
                      !has_seen_all_paths(stale, seen.size()) && broken < most_broken;
       ++index) {
    const TracedRoute route = trace(index);
    broken += route.is_whole ? 0 : 1;
    stale = seen.insert(route.hops).second ? 0 : stale + 1;
    if (stale == 0) {
      traces.push_back({key.source, key.destination, key.flow, index, {}, route.is_whole});
      traces.back().hops.reserve(route.hops.size());
      for (const std::string& address : route.hops) traces.back().hops.push_back({address});
    }
    const bool is_under_one_switch = route.is_whole && route.hops.size() < 2;
    if (is_under_one_switch || (known != nullptr && seen == *known)) break;
  }
  if (known != nullptr && broken == 0 && has_seen_all_paths(stale, seen.size())) *known = seen;
  return traces;
}

}  // namespace crosstalk
