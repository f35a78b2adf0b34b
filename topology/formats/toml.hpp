#pragma once

#include <string>

#include "topology/fabric.hpp"

namespace crosstalk {

/// The fabric in Crosstalk's own format, which reads back as the same fabric.
std::string fabric_toml(const Fabric& fabric);

}  // namespace crosstalk
