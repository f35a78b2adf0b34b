#pragma once

#include <functional>

#include "bench/run/run.hpp"
#include "bench/watchdog/watchdog.hpp"
#include "plan/inputs.hpp"

namespace crosstalk {

/// A launch that knows its hosts, NICs and fabric, and is watched.
struct Launch {
  const RunRequest& request;
  const RankContext& context;
  Inputs& inputs;
  Watchdog& watchdog;
  std::optional<Finding> memory_note;
  std::optional<Finding> nccl_note;

  /// What the user should know of how it was set up. They are whole on rank 0.
  [[nodiscard]] std::vector<Finding> notes(bool uses_nccl) const;
};

/// Runs this process as one rank of a launch. `traffic` gives what it will send, which decides
/// before MPI starts whether MPI may be kept on the management network.
ExitStatus run_launched(const RunRequest& request, const std::function<ScenarioRequest()>& traffic,
                        const std::function<void(const Launch&)>& body);

/// As that, for a launch that will send nothing, and writes no file.
ExitStatus check_launched(const RunRequest& request,
                          const std::function<void(const Launch&)>& body);

/// Refuses a job that would measure the management network.
void check_control_nic(const ClusterView& cluster, const Plan& plan);

}  // namespace crosstalk
