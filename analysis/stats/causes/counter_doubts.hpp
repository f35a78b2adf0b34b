#pragma once

#include "analysis/stats/measurements.hpp"

namespace crosstalk {

/// Where the NICs did not count the payload, or a counter could not be read.
std::vector<Finding> find_counter_doubts(const CounterDoubts& doubts);

}  // namespace crosstalk
