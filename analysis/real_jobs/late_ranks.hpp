#pragma once

#include "analysis/real_jobs/inspector_log.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// Hosts that the others keep waiting for, though the transfers may be fast.
std::optional<Finding> find_late_hosts(const InspectorLog& log);

/// Ranks whose last call is earlier than the one that the others agree on.
std::optional<Finding> find_ranks_behind(const InspectorLog& log);

}  // namespace crosstalk
