#pragma once

#include "bench/transports/registry.hpp"

namespace crosstalk {

/// Non-blocking sends and receives, over whichever network the MPI library chooses.
std::unique_ptr<Transport> open_mpi_transport(const TransportSetup& setup);

}  // namespace crosstalk
