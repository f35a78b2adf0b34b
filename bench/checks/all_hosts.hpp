#pragma once

#include "bench/bootstrap/rank_context.hpp"
#include "core/checkup.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// One job as these settings would give it between two hosts, so that a single host is checked for
/// what it will do in a cluster.
Arm sample_arm(const RankContext& context, const std::vector<std::string>& sets);

/// Collective. All of `doctor`'s checks, whole on rank 0. `tries_job` is whether this rank opens
/// its device for the job.
Checkup check_all_hosts(const RankContext& context, const Job& job, bool tries_job);

}  // namespace crosstalk
