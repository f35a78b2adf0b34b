#pragma once

#include "analysis/real_jobs/inspector_log.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// Communicators that are slower than others of their shape, and the hosts at which they intersect.
std::vector<Finding> find_slow_communicators(const InspectorLog& log);

}  // namespace crosstalk
