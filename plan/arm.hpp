#pragma once

#include <filesystem>

#include "plan/cluster.hpp"
#include "plan/inputs.hpp"
#include "plan/keys.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// What all the arms of one plan are made from, and where they leave their notes.
struct ArmContext {
  const Cluster& cluster;
  Inputs& inputs;
  std::filesystem::path scenario_folder;
  Seed seed;
  std::vector<Finding>& notes;
};

/// Checks every value of one arm's settings, and resolves them for the cluster.
Arm resolve_arm(std::string name, const ScenarioSettings& scenario, ArmContext& context);

}  // namespace crosstalk
