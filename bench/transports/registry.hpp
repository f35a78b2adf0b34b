#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Refuses a transport that this rank's NIC, or this build, cannot give.
std::unique_ptr<Transport> make_transport(const TransportTraits& traits,
                                          const RankContext& context);

}  // namespace crosstalk
