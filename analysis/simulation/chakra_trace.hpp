#pragma once

#include <string>

#include "analysis/simulation/operations.hpp"
#include "analysis/simulation/sim_case.hpp"

namespace crosstalk {

/// One rank's iterations as a Chakra execution trace. It needs a build with protobuf.
std::string chakra_trace(const SimCase& sim, int rank, const std::vector<Operation>& operations);

}  // namespace crosstalk
