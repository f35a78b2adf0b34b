#pragma once

#include <optional>

#include "core/finding.hpp"
#include "patterns/pattern.hpp"
#include "plan/keys.hpp"

namespace crosstalk {

/// The ranks that a job's degrees of parallelism multiply to, if it gives `dp`.
std::optional<int> full_rank_count(const JobSettings& job);

/// Gives `work`, which has its rank count, the dimensions and the size of a `training` job. Where
/// the job had to shrink to its ranks, the result says how.
std::optional<Finding> resolve_training(Workload& work, const JobSettings& job, int ranks_per_host);

/// "tp", "dp" or the like, with its kind of traffic and nothing else.
Dimension dimension_named(std::string_view name);

}  // namespace crosstalk
