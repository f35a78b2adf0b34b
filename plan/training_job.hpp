#pragma once

#include <optional>

#include "plan/graph_jobs.hpp"

namespace crosstalk {

/// The ranks that a job's degrees of parallelism multiply to, if it gives `dp`.
std::optional<int> full_rank_count(const JobSettings& job);

/// Gives `work`, which has its rank count, the dimensions and the size of a `training` job, and its
/// graph if it has a `schedule`. Where the job had to shrink to its ranks, a note says how.
void resolve_training(Workload& work, const GraphTerms& terms);

/// "tp", "dp" or the like, with its kind of traffic and nothing else.
Dimension dimension_named(std::string_view name);

}  // namespace crosstalk
