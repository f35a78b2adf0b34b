#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/bootstrap/rank_context.hpp"
#include "bench/host/library_settings.hpp"
#include "core/finding.hpp"

// NCCL bootstraps over the interfaces in NCCL_SOCKET_IFNAME, by default `ib*`. Without RDMA its
// payload takes the same ones.
namespace crosstalk {

/// Whether NCCL can be expected to send by RDMA from a host with these ports.
bool nccl_has_rdma(const LibrarySettings& settings, const std::vector<RdmaPort>& ports);

/// Collective. Unless the user has set NCCL's interfaces, sets them: to the NICs under test where
/// no host gives it RDMA, and otherwise to the control NIC, if there is one. Gives what to tell a
/// user of NCCL.
std::optional<Finding> direct_nccl_sockets(const RankContext& context);

}  // namespace crosstalk
