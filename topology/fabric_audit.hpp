#pragma once

#include <vector>

#include "core/finding.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// The parts that differ from their peers: slower links, leaves with fewer uplinks, hosts with
/// fewer NICs, and NICs on another rail's leaf. A difference that looks designed is only a warning.
std::vector<Finding> audit_fabric(const Fabric& fabric);

}  // namespace crosstalk
