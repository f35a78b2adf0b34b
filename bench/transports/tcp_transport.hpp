#pragma once

#include "bench/transports/registry.hpp"

namespace crosstalk {

void check_tcp_nic(const Nic& nic);

/// Plain sockets. Both ends know every message's size, so the stream carries no headers; a signal
/// is one byte. With several flows, each message is cut evenly over them.
std::unique_ptr<Transport> open_tcp_transport(const TransportSetup& setup);

}  // namespace crosstalk
