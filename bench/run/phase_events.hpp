#pragma once

#include "bench/run/phase_runner.hpp"
#include "record/detail_rows.hpp"

namespace crosstalk {

/// Collective. The flaps that the watchdogs saw and the events that the NICs raised since the last
/// phase, on rank 0.
std::vector<EventRow> gather_nic_events(const RunContext& run, int phase, const ClockMap& clock);

}  // namespace crosstalk
