#pragma once

#include <string>

#include "plan/run_cost.hpp"

namespace crosstalk {

/// A plan for a cluster that has a fabric, and what is expected of it.
struct PlanReport {
  const Cluster& cluster;
  const Plan& plan;
  const Forecast& forecast;
  const RunCost& cost;
  std::vector<Finding> findings;
};

std::string plan_text(const PlanReport& report);
std::string plan_json(const PlanReport& report);

/// The names of some directions of links, each once, and at most `most` of them.
std::vector<std::string> direction_names(const Fabric& fabric,
                                         const std::vector<LinkDirection>& directions,
                                         std::size_t most);
std::vector<std::string> job_names(const Arm& arm, const std::vector<int>& jobs);

}  // namespace crosstalk
