#pragma once

#include "analysis/render/json.hpp"
#include "analysis/reports/plan_report.hpp"

namespace crosstalk {

/// The `arms` of `plan_json`.
Json arms_json(const Plan& plan, const Forecast& forecast, const Cluster& cluster);

}  // namespace crosstalk
