#pragma once

#include "plan/forecast.hpp"

namespace crosstalk {

/// What was doubtful in the fabric's files.
std::vector<Finding> doubts_about(const Fabric& fabric);

/// What the user should know before spending cluster time on the plan, or trusting its times.
std::vector<Finding> findings_of(const Forecast& forecast, const Plan& plan, const Cluster& cluster,
                                 const std::vector<Location>& locations);

Finding in_host_skipped(const std::string& job);

}  // namespace crosstalk
