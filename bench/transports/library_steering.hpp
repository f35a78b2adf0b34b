#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Refuses a port on which a library's QPs cannot be steered, and loads the steering library.
void prepare_library_steering(const RankContext& context, const Job& job);

/// Collective over the job. Calls `connect`, in which a library connects new QPs, and gives those
/// to each outgoing channel's peer that flow's label. Gives the flows. If one of them got no QP,
/// the library went another way, and this fails with the `advice`.
std::vector<FlowRow> connect_steered(const ConnectionSetup& setup, std::string_view advice,
                                     const std::function<void()>& connect);

}  // namespace crosstalk
