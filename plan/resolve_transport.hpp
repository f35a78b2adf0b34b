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
TransportOptions resolve_transport(const ScenarioSettings& scenario, const JobSettings& job,
                                   const Pattern& pattern, const Cluster& cluster);

Paths parse_paths(std::string_view name);

}  // namespace crosstalk
