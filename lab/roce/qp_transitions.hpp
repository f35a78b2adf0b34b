#pragma once

#include <optional>

#include "lab/roce/commands.hpp"

namespace crosstalk::roce {

/// An RC queue pair's attributes after `command`. Nothing if the change of state is not allowed,
/// if it omits an attribute that it needs or has one that it may not, or if a value is impossible.
std::optional<ibv_qp_attr> modified(ibv_qp_attr attributes, const ModifyQp& command,
                                    const PortState& port);

}  // namespace crosstalk::roce
