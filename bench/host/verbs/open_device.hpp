#pragma once

#include <optional>
#include <set>

#include "bench/host/rdma_ports.hpp"

struct ibv_context;  // NOLINT(readability-identifier-naming): libibverbs names it

namespace crosstalk {

/// The devices that this process may use, which in a container are fewer than sysfs shows.
std::set<std::string> usable_devices();

/// For the caller to close. Refuses, with the cause and the fix, a device that cannot be opened.
ibv_context* open_device(const RdmaPort& port);

/// The largest packet that the port sends. Nothing where the device cannot be opened.
std::optional<int> active_mtu_of(const RdmaPort& port);

}  // namespace crosstalk
