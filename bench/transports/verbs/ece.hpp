#pragma once

#include <infiniband/verbs.h>

#include <optional>

// Enhanced connection establishment, by which two NICs agree on their maker's options: congestion
// control, adaptive routing, selective repeat. As in NCCL, one end offers its own before RTR. The
// other applies those, connects, and answers with what is left, which the first then applies.
namespace crosstalk {

/// Nothing where the NIC has no ECE.
std::optional<ibv_ece> query_ece(ibv_qp* pair);

/// False if either end has none, or they are of different makers.
bool apply_ece(ibv_qp* pair, std::optional<ibv_ece> remote);

}  // namespace crosstalk
