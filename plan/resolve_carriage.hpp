#pragma once

#include <string_view>

#include "plan/cluster.hpp"
#include "plan/keys.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// Whether the job leaves its transport to the planner.
bool has_automatic_transport(const ScenarioSettings& scenario, const JobSettings& job,
                             const Pattern& pattern);

/// The job's transport and its options. What the transport cannot do is refused, never dropped.
Carriage resolve_carriage(const ScenarioSettings& scenario, const JobSettings& job,
                          const Pattern& pattern, const Cluster& cluster);

/// Refuses any value of `key` but `only`, which is all that this program can do.
void require_only_choice(const Settings& settings, const std::string& key, std::string_view only);

}  // namespace crosstalk
