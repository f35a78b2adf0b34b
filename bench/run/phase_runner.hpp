#pragma once

#include "bench/bootstrap/clock_sync.hpp"
#include "bench/counters/launch_counters.hpp"
#include "bench/paths/steering.hpp"
#include "bench/run/progress.hpp"
#include "bench/setup/rank_resources.hpp"
#include "bench/watchdog/watchdog.hpp"
#include "record/writer.hpp"

namespace crosstalk {

/// What every phase of a run works with.
struct RunContext {
  const RankContext& context;
  const Plan& plan;
  const RankResources& resources;
  const LaunchCounters& counters;
  const ClockSync& clock;
  Steering& steering;
  Watchdog& watchdog;
  // On rank 0 only:
  RecordWriter* writer = nullptr;
  Progress* progress = nullptr;
};

/// Collective. For each phase from `first` on, it connects, checks the payload, measures one
/// window, and puts the phase on disk.
void run_phases(const RunContext& run, int first);

}  // namespace crosstalk
