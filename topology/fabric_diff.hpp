#pragma once

#include <vector>

#include "core/finding.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// The cables that are misplaced, missing, slower than planned, or not planned at all.
///
/// Hosts are matched by name. Switches are matched by GUID or name, or else by what they are cabled
/// to.
std::vector<Finding> diff_fabrics(const Fabric& blueprint, const Fabric& observed);

}  // namespace crosstalk
