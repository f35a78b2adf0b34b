#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "bench/bootstrap/same_arguments.hpp"
#include "bench/counters/switch_request.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "plan/planner.hpp"

namespace crosstalk {

struct RunRequest {
  ScenarioRequest scenario;
  std::filesystem::path output;
  Existing existing = Existing::keep;
  std::string fabric;
  std::string nics;
  std::string command;  ///< as typed, for the record
  SwitchRequest switches;
  std::string control_nic;
  bool resumes = false;
  std::function<void(const Plan&)> check_plan;  ///< on rank 0, before anything is measured
  LaunchArguments arguments;
  std::function<void(ExitStatus)> before_leaving;  ///< as `run_as_rank` takes it
};

/// Runs this process as one rank of a run. Once the record is whole, rank 0 calls `on_recorded`.
ExitStatus run_scenario(const RunRequest& request, const std::function<void()>& on_recorded);

}  // namespace crosstalk
