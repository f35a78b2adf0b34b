#pragma once

#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// Where flows were not steered as asked, or their paths are not known.
std::vector<Finding> find_path_doubts(const Summary& summary);

}  // namespace crosstalk
