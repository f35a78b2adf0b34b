#pragma once

#include <span>
#include <vector>

#include "plan/arm.hpp"

namespace crosstalk {

/// For falling `intensities`, the class of each, from 0 on. Where jobs must share a class, they are
/// those for which that puts the least intensity at stake. Equal jobs always share one.
std::vector<int> squeeze_into_classes(std::span<const double> intensities, int classes);

/// Applies `priority` and `classes` to an arm's jobs.
void resolve_priority(Arm& arm, const ScenarioSettings& scenario, ArmContext& context);

}  // namespace crosstalk
