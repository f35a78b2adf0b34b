#pragma once

#include <string>

#include "bench/bootstrap/rank_context.hpp"
#include "plan/forecast.hpp"
#include "plan/inputs.hpp"
#include "plan/plan.hpp"
#include "record/header.hpp"

namespace crosstalk {

/// The versions, the time and the command.
std::vector<AboutRow> launch_facts(const HostInventory& inventory, const std::string& command);

/// All of the header but its counters.
RecordHeader describe_run(const RankContext& context, const Plan& plan,
                          const Conditions& conditions, const Forecast& forecast,
                          const Inputs& inputs, const std::string& command);

}  // namespace crosstalk
