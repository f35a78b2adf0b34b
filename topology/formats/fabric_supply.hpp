#pragma once

#include "topology/fabric.hpp"
#include "topology/fabric_parameters.hpp"

namespace crosstalk {

/// Adds what the fabric file does not say: rate=, uplink=, scale=, radix=, in-host= and
/// forwarding=.
void supply_missing(Fabric& fabric, const Parameters& parameters);

/// Refuses a file's fabric that contradicts itself, and notes what is odd about it.
void review(Fabric& fabric);

}  // namespace crosstalk
