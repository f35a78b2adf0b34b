#pragma once

#include "plan/arm.hpp"

namespace crosstalk {

/// The job's ranks host by host, in the order of each host's first, and then by rail.
std::vector<std::vector<int>> by_host(const std::vector<int>& ranks, const ArmContext& context);

/// `allreduce` is whichever of the two loads every NIC.
const Pattern& pattern_of(const JobSettings& settings, bool has_rails);

/// Gives the job its pattern, and its ranks the order that the pattern needs.
void resolve_pattern(Job& job, const JobSettings& settings, const ArmContext& context);

}  // namespace crosstalk
