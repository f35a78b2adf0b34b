#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "plan/cluster.hpp"
#include "plan/keys.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// The one of `known` that the job names, or that is its pattern's library. Nothing for `auto`.
std::optional<TransportTraits> requested_transport(const ScenarioSettings& scenario,
                                                   const JobSettings& job, const Pattern& pattern,
                                                   const std::vector<TransportTraits>& known);

/// The job's transport and its options. What the transport cannot do is refused, never dropped.
TransportOptions resolve_transport(const ScenarioSettings& scenario, const JobSettings& job,
                                   const Pattern& pattern, const Cluster& cluster);

Paths parse_paths(std::string_view name);

}  // namespace crosstalk
