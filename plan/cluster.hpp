#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {

struct Fabric;

/// What the planner knows of the launch.
struct Cluster {
  std::vector<std::string> hosts;  ///< in the order of their first ranks
  std::vector<int> host_of_rank;
  std::optional<Rate> link_rate;
  std::vector<TransportTraits> transports;
  std::string automatic_transport;
  std::string automatic_transport_reason;
  std::string classes;                   ///< the default for the key, or empty
  std::shared_ptr<const Fabric> fabric;  ///< null where none was given
  /// The fabric's NICs. Without a fabric, equal for the ranks of a host that share one; or empty.
  std::vector<int> nic_of_rank;

  [[nodiscard]] int ranks() const { return static_cast<int>(host_of_rank.size()); }
};

/// Gives an empty cluster a rank for each NIC of `fabric`, in the fabric's order.
void launch_on_every_nic(Cluster& cluster, std::shared_ptr<const Fabric> fabric);

}  // namespace crosstalk
