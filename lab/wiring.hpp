#pragma once

#include <string>
#include <vector>

#include "placement/fabric.hpp"

// What each network namespace must be told for a fabric to exist. Addresses are from
// 198.18.0.0/15, which RFC 2544 sets aside for benchmarks.
namespace crosstalk {

inline constexpr const char* lab_data_nic = "fab0";
inline constexpr const char* lab_management_nic = "mgmt0";

struct NamespaceSetup {
  /// Files under /proc/sys/net, and their values.
  std::vector<std::pair<std::string, std::string>> settings;
  /// The same, but only where the kernel has them.
  std::vector<std::pair<std::string, std::string>> optional_settings;
  std::string ip_commands;
  std::string tc_commands;
};

/// The commands, for the launcher's namespace, that make every cable and the management network.
/// `namespaces` has the path of each node's namespace.
std::string cabling_commands(const Fabric& fabric, const std::vector<std::string>& namespaces);

/// For each node, once the cables exist.
std::vector<NamespaceSetup> node_setups(const Fabric& fabric);

/// An /etc/hosts that gives each host's name its management address.
std::string hosts_file(const Fabric& fabric, const std::string& launcher);

}  // namespace crosstalk
