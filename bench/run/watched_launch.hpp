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
};

/// Runs this process as one rank of a launch. `traffic` gives what it will send, which decides
/// before MPI starts whether MPI may be kept on the management network.
ExitStatus run_launched(const RunRequest& request, const std::function<ScenarioRequest()>& traffic,
                        const std::function<void(const Launch&)>& body);

/// Refuses a job that would measure the management network.
void check_control_nic(const ClusterView& cluster, const Plan& plan);

}  // namespace crosstalk
