#pragma once

#include <map>
#include <set>
#include <string>

#include "lab/layout.hpp"
#include "lab/subnet.hpp"

// Each LID has an IPv4 address of its own, so a switch's kernel routes are its forwarding table.
namespace crosstalk {

/// In host order. They are from RFC 6598's shared space, since the lab's own has no room.
constexpr std::uint32_t address_of_lid(int lid) { return 0x64400000U | static_cast<unsigned>(lid); }

/// For the host of a NIC's `cable`: the NIC sends to any LID, and gets whatever its switch sends.
std::string lid_port_commands(const Layout::Cable& cable, int rail);

/// For each switch's namespace, all its routes when these links are `down`. The fabric's own tables
/// stay as they are. Without any, each of a port's LIDs takes the next of the shortest paths.
std::map<int, std::string> lid_forwarding_commands(const Fabric& fabric, const Layout& layout,
                                                   const LabSubnet& subnet,
                                                   const std::set<int>& down);

}  // namespace crosstalk
