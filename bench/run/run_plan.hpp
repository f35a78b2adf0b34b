#pragma once

#include <functional>

#include "bench/bootstrap/rank_context.hpp"
#include "bench/run/run.hpp"
#include "bench/watchdog/watchdog.hpp"
#include "record/header.hpp"

namespace crosstalk {

/// A launch that knows its hosts, NICs and fabric, and is watched.
struct Launch {
  const RunRequest& request;
  RankContext& context;
  Inputs& inputs;
  Watchdog& watchdog;
  std::vector<Finding> fabric_notes;
};

/// Runs this process as one rank of a launch.
ExitStatus run_launched(const RunRequest& request, const std::function<void(Launch&)>& body);

/// Refuses a job that would measure the management network.
void check_control_nic(const RankContext& context, const Plan& plan);

/// What a caller adds to the record.
struct RecordHooks {
  /// On rank 0, before the header is first written.
  std::function<void(RecordHeader&)> begin = [](RecordHeader&) {};
  /// Collective, after the last phase. The header is null but on rank 0.
  std::function<void(RecordHeader*)> end = [](RecordHeader*) {};
};

/// Collective. Measures the plan's phases, and writes the whole record.
void run_plan(Launch& launch, Plan plan, const RecordHooks& hooks = {});

}  // namespace crosstalk
