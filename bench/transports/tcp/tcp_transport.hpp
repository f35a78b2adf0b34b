#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Plain sockets. Both ends know every message's size, so the stream carries no headers; a signal
/// is one byte. With several flows, each message is cut evenly over them.
std::unique_ptr<Transport> make_tcp_transport(const RankContext& context);

}  // namespace crosstalk
