#pragma once

#include <string>

#include "bench/bootstrap/rank_context.hpp"
#include "bench/counters/launch_counters.hpp"
#include "plan/forecast.hpp"
#include "plan/inputs.hpp"
#include "plan/plan.hpp"
#include "record/header.hpp"

namespace crosstalk {

/// What the user should know about the choices made for this run, the planner's included.
std::vector<Finding> notes_on(const RankContext& context, const Plan& plan);

RecordHeader describe_run(const RankContext& context, const Plan& plan,
                          const Conditions& conditions, const Forecast& forecast,
                          const Inputs& inputs, const LaunchCounters& counters,
                          const std::string& command);

}  // namespace crosstalk
