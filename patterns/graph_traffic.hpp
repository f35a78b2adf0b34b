#pragma once

#include "patterns/pattern.hpp"

// The pattern of a workload that has a `graph`. Rings gather in every pass, and every call of a
// stream puts the same bytes in the same places, so any number of calls can use one buffer.
namespace crosstalk {

Schedule graph_schedule(const Workload& work, int rank);
Demand graph_demand(const Workload& work);
/// Each stream's payload in one step.
std::vector<Demand> stream_demands(const Workload& work);
int graph_rounds(const Workload& work);

/// Calls `visit(group)` for the trees of the closing barrier that `rank` is in: its host's, and for
/// a host's first rank, that of all the first ranks. Member i's parent is (i - 1) / 2.
template <class Visit>
void for_each_barrier_tree(const StepGraph& graph, int rank, Visit visit) {
  const int per_host = graph.ranks_per_host;
  visit(RankSpan{rank - rank % per_host, per_host});
  if (rank % per_host == 0) visit(RankSpan{0, graph.ranks / per_host, per_host});
}

}  // namespace crosstalk
