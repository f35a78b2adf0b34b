#pragma once

#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// For the arm that gains most, if any clearly gains: what does the same for a real job.
std::optional<Finding> find_cure(const Summary& summary);

}  // namespace crosstalk
