#pragma once

#include "bench/site.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// What the user should know about the NICs that this plan will use.
std::vector<Finding> notes_on_nics(const Site& site, const Plan& plan);

}  // namespace crosstalk
