#pragma once

#include <set>
#include <vector>

#include "accept/context.hpp"

namespace crosstalk {

/// A `switch-down` for each leaf whose launched NICs are all among `ranks`, which then loses those.
/// They must be of several hosts, and some other NIC must work. `state` is such as "have no link".
std::vector<Finding> take_dead_leaves(const AcceptContext& context, std::set<int>& ranks,
                                      std::string_view state);

}  // namespace crosstalk
