#pragma once

#include <memory>

#include "bench/memory/arena.hpp"
#include "bench/transports/connections.hpp"

namespace crosstalk {

/// Wraps a transport that moves `arena.exposed()`: each message is copied out of the GPU before it
/// is sent, and into the GPU before its receive ends.
std::unique_ptr<Connections> stage_through_host(std::unique_ptr<Connections> inner, Arena& arena,
                                                const std::vector<Channel>& channels);

}  // namespace crosstalk
