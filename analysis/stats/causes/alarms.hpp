#pragma once

#include <span>

#include "analysis/stats/counter_series.hpp"
#include "analysis/stats/measurements.hpp"

namespace crosstalk {

/// Notes the pauses that lasted and the buffers that filled in one phase. `samples` and `series`
/// have an entry for each of the record's counters.
void note_alarms(std::span<const std::vector<CounterSampleRow>> samples,
                 std::span<const CounterSeries> series, Measurements& run);

/// `pause-storm` and `buffer-pressure`, at the thresholds of Meta's RoCE fabric, and the run's
/// events.
std::vector<Finding> find_alarms(const Measurements& run);

}  // namespace crosstalk
