#pragma once

#include "analysis/stats/measurements.hpp"

namespace crosstalk {

/// Folds the ranks' counted iterations into each job's. It holds one phase's at a time, and never
/// the ranks' own.
void add_iterations(const RecordReader& record, Measurements& run);

}  // namespace crosstalk
