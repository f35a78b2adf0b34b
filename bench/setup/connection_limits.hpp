#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// A job's connections from this rank, and the transport that would open them.
struct PlannedConnections {
  Transport* transport = nullptr;
  ConnectionSetup setup;
};

/// Collective. Refuses a job that needs more sockets or QPs than a rank can have. On the first
/// rank, it gives a warning if a host has more peers than its neighbour table holds.
std::optional<Finding> check_connection_limits(const RankContext& context,
                                               const std::vector<PlannedConnections>& planned);

}  // namespace crosstalk
