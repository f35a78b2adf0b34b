#pragma once

#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// The run's own notes, and whatever else limits its figures. The most severe come first.
std::vector<Finding> find_caveats(const Summary& summary);

}  // namespace crosstalk
