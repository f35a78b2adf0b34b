#pragma once

#include <set>

#include "accept/limits.hpp"
#include "analysis/reports/verdict/verdict.hpp"
#include "bench/bootstrap/rank_context.hpp"

namespace crosstalk {

/// Collective. Times copies through each host's memory, and gives the hosts that stay slow when
/// they are tried again. Only rank 0's verdict is of use.
std::set<int> find_slow_hosts(const RankContext& context, const Limits& limits, Verdict& verdict);

}  // namespace crosstalk
