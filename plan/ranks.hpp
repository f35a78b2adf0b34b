#pragma once

#include <vector>

#include "plan/cluster.hpp"
#include "plan/keys.hpp"

namespace crosstalk {

/// Each job's world ranks. Jobs that name ranks or hosts choose first, then those with a count,
/// and the others share what is left. No rank serves two jobs.
std::vector<std::vector<int>> assign_ranks(const std::vector<JobSettings>& jobs,
                                           const Cluster& cluster);

}  // namespace crosstalk
