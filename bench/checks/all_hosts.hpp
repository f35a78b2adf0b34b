#pragma once

#include "bench/bootstrap/rank_context.hpp"
#include "core/checkup.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// Collective. All of `doctor`'s checks for a job like `sample`, whole on rank 0. `tries_job` is
/// whether this rank opens its device for it.
Checkup check_all_hosts(const RankContext& context, const Job& sample, bool tries_job);

}  // namespace crosstalk
