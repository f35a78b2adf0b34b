#pragma once

#include <optional>
#include <string>

#include "bench/bootstrap/rank_context.hpp"
#include "core/finding.hpp"

namespace crosstalk {

// The management network, which keeps ranks in touch whatever happens to the fabric.

/// This host's address on the interface that was named, or else on that of the default route, or
/// else on its NIC.
std::optional<SocketAddress> control_address(const RankContext& context);

/// Collective. Where no control NIC was named, it sends MPI messages between hosts, and sees
/// whether another interface counted them.
std::optional<Finding> find_mpi_on_fabric(const RankContext& context, Severity severity);

}  // namespace crosstalk
