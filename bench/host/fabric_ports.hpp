#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/host/inventory.hpp"

namespace crosstalk {

/// One port, for comparison with other hosts'.
struct PortSummary {
  struct Kind {
    bool is_infiniband = false;
    std::int64_t megabits = 0;

    auto operator<=>(const Kind&) const = default;
  };

  std::string name;
  std::optional<Kind> kind;  ///< absent unless it is active

  void serialize(auto& archive) { archive(name, kind); }
};

std::vector<PortSummary> summarize_ports(const std::vector<RdmaPort>& ports);

/// Tells the ports of the compute fabric from storage and unplugged ones, by comparing hosts.
///
/// The fabric is the link layer and rate that has the most bandwidth in the launch. A port belongs
/// to it by name, so one that is dead or slow on a single host is still that host's fabric port.
class FabricPorts {
 public:
  explicit FabricPorts(const std::vector<std::vector<PortSummary>>& hosts);

  /// Whether no port is active anywhere.
  [[nodiscard]] bool empty() const { return names_.empty(); }

  /// Those of one host's NICs that belong. Refuses a host without what most others have.
  [[nodiscard]] std::vector<Nic> nics_of(const HostInventory& host) const;

 private:
  std::set<std::string> names_;
  std::set<std::string> usual_;  ///< the fabric ports that most hosts have
};

}  // namespace crosstalk
