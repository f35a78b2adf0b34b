#pragma once

#include "bench/transports/carrier.hpp"

namespace crosstalk {

/// Non-blocking sends and receives, and the library's own collectives, over whichever network it
/// chooses.
std::unique_ptr<Carrier> make_mpi_carrier(const Site& site);

}  // namespace crosstalk
