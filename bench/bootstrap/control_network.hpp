#pragma once

#include <optional>
#include <string>

#include "bench/bootstrap/rank_context.hpp"
#include "core/finding.hpp"

namespace crosstalk {

// The management network, which keeps ranks in touch whatever happens to the fabric.

/// Before MPI starts. Keeps MPI's messages on the interface `given`. Where none is given and MPI
/// carries no payload, the environment may name one. Gives the name, or nothing.
std::string confine_mpi(std::string given, bool mpi_has_payload);

/// This host's address on the interface that was named, or else on that of the default route, or
/// else on its NIC.
std::optional<SocketAddress> control_address(const RankContext& context);

/// Collective. Sends MPI messages between hosts, and sees whether another interface counted them.
std::optional<Finding> find_mpi_on_fabric(const RankContext& context, Severity severity);

}  // namespace crosstalk
