#pragma once

#include <set>
#include <string>
#include <vector>

#include "bench/host/rdma_ports.hpp"

namespace crosstalk {

/// One host's ports as a text, for comparison with other hosts'.
std::string summarize_ports(const std::vector<RdmaPort>& ports);

/// Tells the ports of the compute fabric from storage and unplugged ones, by comparing hosts.
///
/// The fabric is the link layer and rate that has the most bandwidth in the launch. A port belongs
/// to it by name, so one that is dead or slow on a single host is still that host's fabric port.
class FabricPorts {
 public:
  /// `hosts` has each host's `summarize_ports`.
  explicit FabricPorts(const std::vector<std::string>& hosts);

  /// Whether no port is active anywhere.
  [[nodiscard]] bool empty() const { return names_.empty(); }
  /// Those of one host's ports that belong. Refuses a host that lacks what most others have.
  [[nodiscard]] std::vector<RdmaPort> among(std::vector<RdmaPort> ports) const;

 private:
  std::set<std::string> names_;
  std::set<std::string> usual_;  ///< the fabric ports that most hosts have
};

}  // namespace crosstalk
