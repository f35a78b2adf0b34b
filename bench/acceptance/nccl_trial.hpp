#pragma once

#include "accept/cluster_prober.hpp"
#include "bench/bootstrap/rank_context.hpp"

namespace crosstalk {

/// Collective, and whole on rank 0. Once NCCL has started, no rank waits for another but inside it
/// and under a deadline. So whatever NCCL does, every rank comes back.
NcclOutcome run_nccl_trial(const RankContext& context, const NcclTrial& trial);

}  // namespace crosstalk
