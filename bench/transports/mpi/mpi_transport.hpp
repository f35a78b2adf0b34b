#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Non-blocking sends and receives, and the library's own collectives, over whichever network it
/// chooses.
std::unique_ptr<Transport> make_mpi_transport(const RankContext& context);

}  // namespace crosstalk
