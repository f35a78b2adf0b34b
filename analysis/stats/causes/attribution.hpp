#pragma once

#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// For each job that the others slow, the cause that its paths and counters show in most of the
/// slowed trials. Where arms have the same cause, the worst speaks for all.
std::vector<Finding> attribute_slowdowns(const Summary& summary);

}  // namespace crosstalk
