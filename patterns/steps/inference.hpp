#pragma once

#include "patterns/pattern.hpp"

namespace crosstalk {

/// One mixture-of-experts layer. Each rank dispatches `Workload::size` bytes of tokens to the
/// experts of its group, which compute, and send as much back.
struct ExpertLayer {
  int group = 0;  ///< consecutive positions
  double skew = 0;
  Duration compute{0};
};
StepGraph moe_graph(const Workload& work, int ranks_per_host, const ExpertLayer& layer);

/// Each host of the first half finishes prefills at Poisson times. After each one, its ranks send
/// `Workload::size` bytes each to those of a random host of the second half, which decodes.
struct KvRequests {
  int count = 0;  ///< of each prefill host, in one iteration
  Duration mean_gap{0};
};
StepGraph kv_transfer_graph(const Workload& work, int ranks_per_host, const KvRequests& requests);

}  // namespace crosstalk
