#pragma once

#include <string>

#include "bench/bootstrap/site.hpp"
#include "bench/counters/site_counters.hpp"
#include "plan/forecast.hpp"
#include "plan/inputs.hpp"
#include "plan/plan.hpp"
#include "record/header.hpp"

namespace crosstalk {

/// What the user should know about the choices made for this run, the planner's included.
std::vector<Finding> notes_on(const Site& site, const Plan& plan);

RecordHeader describe_run(const Site& site, const Plan& plan, const Conditions& conditions,
                          const Forecast& forecast, const Inputs& inputs,
                          const SiteCounters& counters, const std::string& command);

}  // namespace crosstalk
