#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lab/faults.hpp"
#include "lab/layout.hpp"
#include "lab/options.hpp"

// What each network namespace must be told for a fabric to exist.
namespace crosstalk {

/// The TCP ports on which the MPI library listens.
inline constexpr int first_mpi_port = 1024;
inline constexpr int mpi_port_count = 4096;

struct NamespaceSetup {
  /// Files under /proc/sys/net, and their values.
  std::vector<std::pair<std::string, std::string>> settings;
  /// The same, but only where the kernel has them.
  std::vector<std::pair<std::string, std::string>> optional_settings;
  std::string ip_commands;
  std::string tc_commands;
  /// For `tc` too, where the kernel can serve classes in order.
  std::string class_commands;
};

/// The commands, for the launcher's namespace, that make every cable and the management network.
/// `namespaces` has the path of each of the layout's, and then the relay's.
std::string cabling_commands(const FaultyFabric& built, const LabOptions& options,
                             const Layout& layout, const std::vector<std::string>& namespaces);

/// For each of those namespaces, once the cables exist.
std::vector<NamespaceSetup> namespace_setups(const FaultyFabric& built, const LabOptions& options,
                                             const Layout& layout);

/// The fabric without the links that are down, and the cables of the rest.
struct WorkingLinks {
  WorkingLinks(Fabric whole, const Layout& layout, const std::set<int>& down);

  /// As `ip route` takes it.
  [[nodiscard]] std::string next_hop_from(int node, int link) const;

  Fabric fabric;
  std::vector<Layout::Cable> cables;
  std::vector<int> numbers;  ///< that the links have in the whole fabric
};

/// A packet that has this mark in a bonded NIC's namespace leaves by that member, if it can.
constexpr int mark_of_member(int member) { return 1 + member; }

/// For each namespace that forwards, all its routes when these links are `down`.
std::map<int, std::string> forwarding_commands(const Fabric& fabric, const Layout& layout,
                                               const std::set<int>& down);

}  // namespace crosstalk
