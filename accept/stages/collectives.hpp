#pragma once

#include "analysis/reports/verdict/verdict.hpp"
#include "bench/bootstrap/rank_context.hpp"
#include "plan/planner.hpp"

namespace crosstalk {

/// A ring, an incast and an all-to-all on the sound hosts: together where there are enough of
/// those, and otherwise in turn. `sets` are the user's.
ScenarioRequest collectives_on(const RankContext& context, const std::vector<int>& hosts,
                               bool has_separate_rails, const std::vector<std::string>& sets,
                               Verdict& verdict);

/// Collective. One all-reduce by NCCL, on the GPUs of the ranks that take part.
void test_nccl(const RankContext& context, bool takes_part, Verdict& verdict);

}  // namespace crosstalk
