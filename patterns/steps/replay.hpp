#pragma once

#include "patterns/step_graph.hpp"
#include "patterns/traces/call_trace.hpp"

namespace crosstalk {

/// The trace with the groups that its calls have on `ranks` ranks. On other than the trace's own
/// number, the outermost groups grow or shrink, and those inside a host stay inside one. It leaves
/// out the calls whose group is then one rank.
CallTrace with_groups_resized(CallTrace trace, int ranks, int ranks_per_host);

/// A trace's calls and compute, made by each of `ranks` ranks.
StepGraph replay_graph(const CallTrace& trace, int ranks, int ranks_per_host, double scale);

}  // namespace crosstalk
