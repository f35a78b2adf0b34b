#pragma once

#include <string>
#include <vector>

#include "analysis/reports/verdict/parts.hpp"

namespace crosstalk {

/// SVGs with a cell for each NIC, by host and rail, and one for the links between each two
/// switches. They stay readable where a drawing of the fabric would not.
std::vector<std::string> fault_grids(const std::vector<TestedPart>& parts,
                                     const std::string& title_suffix);

}  // namespace crosstalk
