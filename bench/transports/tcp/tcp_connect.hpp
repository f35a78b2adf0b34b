#pragma once

#include <vector>

#include "bench/transports/transport.hpp"
#include "core/descriptor.hpp"

namespace crosstalk {

/// Collective over the job. Each direction between two ranks has connections of its own, opened by
/// the sender, so that each has its own path. Under `hash` the trial's seed picks their ports.
///
/// The sockets are non-blocking, and flow f of channel c is at c × flows + f.
std::vector<Descriptor> connect_job(const ConnectionSetup& setup);

/// The flows of those of its sockets that this rank sends on.
std::vector<FlowRow> flows_on(const ConnectionSetup& setup, const std::vector<Descriptor>& sockets);

/// The bytes that a `send` or `recv` on a channel moved, or the reason that its connection is lost.
std::size_t require_connected(ssize_t moved, const ConnectionSetup& setup, const Channel& channel);

}  // namespace crosstalk
