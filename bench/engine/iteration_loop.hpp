#pragma once

#include <functional>

#include "bench/engine/last_iteration.hpp"
#include "bench/engine/window.hpp"
#include "bench/transports/transfer.hpp"

namespace crosstalk {

/// How often a rank looks up from its work to vote and to report.
inline constexpr Duration tending_interval = std::chrono::milliseconds(1);

/// One rank's work on one job.
struct RankWork {
  const Job& job;
  const Timing& timing;
  Transfer& transfer;
  Seed jitter;
  bool polls = false;        ///< spins while it waits, rather than sleeping
  bool has_company = false;  ///< other jobs run too, so a stall may be their doing
};

/// Runs one untimed transfer with its arithmetic, and gives how long it took.
Duration run_checked_transfer(const RankWork& work);

/// Computes and transfers from `start` until the window is over and the job's ranks have agreed to
/// stop. `report` is called every `tending_interval` or so. Nothing here allocates.
void run_iterations(const RankWork& work, Time start, Window& window, LastIteration& last,
                    SampleLog& log, const std::function<void(Time)>& report);

}  // namespace crosstalk
