#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/host/dcb.hpp"
#include "bench/host/machine.hpp"

namespace crosstalk {

/// The interfaces that have the cables: those under a bond or a VLAN, or else `interface` itself.
std::vector<std::string> cabled_interfaces(const std::string& interface,
                                           const std::filesystem::path& folder = sysfs_root() /
                                                                                 sysfs_interfaces);

/// The PFC state of the first of those.
std::optional<DcbState> read_port_dcb(const std::string& interface);

}  // namespace crosstalk
