#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Refuses a transport that this rank's NIC, or this build, cannot give.
std::unique_ptr<Transport> make_transport(std::string_view name, const RankContext& context);

/// Collective. Tells the planner which transports there are, their default classes, and which one
/// `auto` means here.
void offer_transports(RankContext& context);

/// Nothing where the device cannot be opened, or this build has no verbs.
std::optional<int> active_mtu(const RdmaPort& port);

}  // namespace crosstalk
