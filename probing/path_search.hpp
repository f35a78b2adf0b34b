#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "plan/flows.hpp"
#include "topology/tracing/trace.hpp"

namespace crosstalk {

struct PathSearch {
  FlowKey key;
  int most_entropy_indices = 1;
};

/// The addresses that answered one series of probes.
struct TracedRoute {
  std::vector<std::string> hops;
  bool is_whole = false;
};

/// The hops of every path to one destination. Empty until a search has seen them all.
using RouteSet = std::set<std::vector<std::string>>;

/// Tries a flow's entropy indices until no new path turns up, or until it has seen just those that
/// are `known`, which it keeps up to date. The hops have no names yet.
std::vector<Trace> search_paths(const PathSearch& search,
                                const std::function<TracedRoute(int entropy_index)>& trace,
                                RouteSet* known = nullptr);

}  // namespace crosstalk
