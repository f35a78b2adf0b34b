#pragma once

#include <functional>

#include "bench/bootstrap/rank_context.hpp"
#include "plan/inputs.hpp"

namespace crosstalk {

/// Collective. Runs `step` on rank 0, hands the files that it read to the others, which may not see
/// its disk, and then runs it on those.
void on_first_then_others(const Communicator& world, Inputs& inputs,
                          const std::function<void()>& step);

/// Collective. Tells the planner which NIC each rank is on, and in which fabric if one was given.
/// Gives what the user should know about the match.
std::vector<Finding> find_ranks_in_fabric(RankContext& context, Inputs& inputs);

}  // namespace crosstalk
