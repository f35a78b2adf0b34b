#pragma once

#include <functional>
#include <span>
#include <vector>

#include "plan/cluster.hpp"
#include "plan/keys.hpp"
#include "plan/plan.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

/// What a job would send if it had these ranks. `min-cut` places it by that.
using DraftJob = std::function<Job(const JobSettings& job, std::vector<int> ranks)>;

/// Each job's world ranks. Jobs that name ranks or hosts choose first, then those with a count,
/// and the others share what is left. No rank serves two jobs.
std::vector<std::vector<int>> assign_ranks(const std::vector<JobSettings>& jobs,
                                           const Cluster& cluster,
                                           std::span<const Location> locations, Seed seed,
                                           const DraftJob& draft);

/// The job's placement, or nothing where it names its own ranks or hosts.
std::optional<std::string> placement_name(const JobSettings& job);

}  // namespace crosstalk
