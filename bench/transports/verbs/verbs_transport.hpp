#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// RDMA writes over RC queue pairs. Each piece of a message is followed by an empty write with an
/// immediate value, which tells the receiver, so the data itself may arrive in any order.
std::unique_ptr<Transport> make_verbs_transport(const RankContext& context);

/// The largest packet that the port sends. Only its driver knows, so the device is opened.
int active_mtu_of(const RdmaPort& port);

}  // namespace crosstalk
