#pragma once

#include <functional>

#include "patterns/schedule.hpp"

namespace crosstalk {

/// The schedule with a signal in place of each message inside the host, and without the arithmetic
/// on those. Every step keeps its place and its order, so what crosses a NIC is as before.
Schedule without_in_host_data(Schedule schedule, const std::function<bool(int peer)>& is_in_host);

}  // namespace crosstalk
