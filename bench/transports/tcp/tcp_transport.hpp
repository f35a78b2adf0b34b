#pragma once

#include "bench/transports/carrier.hpp"

namespace crosstalk {

/// Plain sockets. Both ends know every message's size, so the stream carries no headers; a signal
/// is one byte. With several flows, each message is cut evenly over them.
std::unique_ptr<Carrier> make_tcp_carrier(const Site& site);

}  // namespace crosstalk
