#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Tagged messages through UCP, held to the rank's NIC. UCX chooses the protocol and the paths.
std::unique_ptr<Transport> make_ucx_transport(const RankContext& context);

}  // namespace crosstalk
