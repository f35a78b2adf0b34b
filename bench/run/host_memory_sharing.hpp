#pragma once

#include <optional>

#include "bench/bootstrap/rank_context.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// Collective. Where /proc hides a host's ranks from each other, has them serve their shared files.
/// Rank 0 gets a finding that names those hosts.
std::optional<Finding> arrange_memory_sharing(const RankContext& context);

}  // namespace crosstalk
