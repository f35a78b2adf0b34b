#pragma once

#include <functional>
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

/// Tries a flow's entropy indices until no new path turns up. The hops have no names yet.
std::vector<Trace> search_paths(const PathSearch& search,
                                const std::function<TracedRoute(int entropy_index)>& trace);

}  // namespace crosstalk
