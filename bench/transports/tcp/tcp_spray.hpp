#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Sends each chunk of a message, after a header that says which it is, on the connection with the
/// fewest bytes that are not yet acknowledged.
std::unique_ptr<Connections> spray_over_tcp(const ConnectionSetup& setup);

}  // namespace crosstalk
