#pragma once

#include <vector>

#include "topology/fabric.hpp"

namespace crosstalk {

/// For each node of `observed`, the same node in `blueprint`, or -1.
std::vector<int> match_nodes(const Fabric& blueprint, const Fabric& observed);

}  // namespace crosstalk
