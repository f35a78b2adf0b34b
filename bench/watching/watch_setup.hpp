#pragma once

#include "bench/counters/launch_counters.hpp"
#include "bench/watching/watch.hpp"
#include "record/header.hpp"

namespace crosstalk {

struct WatchTiming {
  Duration length = Duration::max();
  Duration interval = std::chrono::seconds(1);
  Duration span{0};  ///< over which rates are taken and judged
};

struct WatchSetup {
  WatchTiming timing;
  LaunchCounters counters;  ///< without its rows
  RecordHeader header;      ///< on rank 0
};

/// Collective. Each host's first rank reads all of that host's NICs. `control_nic` is the
/// interface that was chosen, or empty.
WatchSetup set_up_watch(const Communicator& world, const WatchRequest& request,
                        const std::string& control_nic);

}  // namespace crosstalk
