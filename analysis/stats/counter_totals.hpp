#pragma once

#include "analysis/stats/measurements.hpp"

namespace crosstalk {

/// Gives each job, in each phase, the counts of its ranks' NICs and hosts, and finds the NICs that
/// the payload cannot have crossed.
void add_counter_totals(const RecordReader& record, Measurements& run);

}  // namespace crosstalk
