#pragma once

#include <memory>

#include "bench/memory/arena.hpp"
#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Wraps a transport that moves `arena.exposed()`: each message is copied out of the GPU before it
/// is sent, and into the GPU before its receive ends.
std::unique_ptr<Transport> stage_through_host(std::unique_ptr<Transport> inner, Arena& arena,
                                              const std::vector<Channel>& channels);

}  // namespace crosstalk
