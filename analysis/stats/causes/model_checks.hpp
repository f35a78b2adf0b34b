#pragma once

#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// Where the measured times are far from the plan's.
std::vector<Finding> compare_with_model(const Summary& summary);

}  // namespace crosstalk
