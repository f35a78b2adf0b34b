#pragma once

#include "plan/arm.hpp"

namespace crosstalk {

/// Applies the arm's `routing` to a placed job that has its transport. Refuses a job that would
/// hang: one with no path between two of its ranks, or without the rank that would have to forward.
void resolve_routing(Job& job, const JobSettings& settings, const Settings& top,
                     ArmContext& context);

}  // namespace crosstalk
