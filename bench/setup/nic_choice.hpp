#pragma once

#include <string>

#include "bench/bootstrap/rank_context.hpp"

namespace crosstalk {

/// Collective. Gives this rank the NIC at its place in `list`, or else the nearest port of the
/// compute fabric, or else the fastest interface. A dead port is given too, never passed over: it
/// is refused when a job needs it.
void assign_nic(RankContext& context, const std::string& list);

}  // namespace crosstalk
