#pragma once

#include <string>
#include <vector>

#include "topology/fabric.hpp"

namespace crosstalk {

/// For each node of `observed`, the same node in `blueprint`, or -1.
std::vector<int> match_nodes(const Fabric& blueprint, const Fabric& observed);

/// `big0` for `big0/L01`, or empty. All of a chassis's chips match a planned switch of that name.
std::string chassis_of(const std::string& chip);

}  // namespace crosstalk
