#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/host/dcb.hpp"
#include "bench/host/inventory.hpp"
#include "bench/host/machine.hpp"

namespace crosstalk {

/// The interfaces that have the cables: those under a bond or a VLAN, or else `interface` itself.
std::vector<std::string> cabled_interfaces(const std::string& interface,
                                           const std::filesystem::path& folder = sysfs_root() /
                                                                                 sysfs_interfaces);

NicDetails::Cable read_cable(const std::string& interface);

/// The highest rate that any of them states.
std::optional<Rate> best_cable_rate(const std::vector<NicDetails::Cable>& cables);

/// Whether they are a bond with a member that is down or slower. The bond's own rate is then low,
/// and the member is the part to name.
bool has_weak_member(const std::vector<NicDetails::Cable>& cables);

/// The PFC state of the first of an interface's cables.
std::optional<DcbState> read_port_dcb(const std::string& interface);

}  // namespace crosstalk
