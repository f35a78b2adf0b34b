#pragma once

#include "watch/alert_board.hpp"
#include "watch/port_meter.hpp"

namespace crosstalk {

/// Pause storms, flaps and errors, and the ports and hosts that could not be watched.
std::vector<Sign> signs_at_ports(const std::vector<WatchedPort>& ports);

}  // namespace crosstalk
