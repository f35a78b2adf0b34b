#pragma once

#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// The ranks that hold a job up in every trial, by their own compute and send times. Their
/// iterations are no longer than those of the ranks that wait for them. Also jobs that stood still.
std::vector<Finding> find_stragglers(const Summary& summary);

}  // namespace crosstalk
