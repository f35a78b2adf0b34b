#pragma once

#include "bench/bootstrap/communicator.hpp"
#include "core/checkup.hpp"

namespace crosstalk {

/// Collective. Gives rank 0 every rank's facts, their findings merged, and whatever differs. A
/// summary that begins with "{}" has its subjects put there.
Checkup gather_checkups(const Communicator& world, const Checkup& own);

}  // namespace crosstalk
