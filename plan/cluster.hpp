#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"
#include "plan/carriage.hpp"

namespace crosstalk {

/// What the planner knows of the launch.
struct Cluster {
  std::vector<std::string> hosts;  ///< in the order of their first ranks
  std::vector<int> host_of_rank;
  std::optional<Rate> link_rate;
  std::vector<TransportTraits> transports;
  std::string automatic_transport;
  std::string automatic_transport_reason;

  [[nodiscard]] int ranks() const { return static_cast<int>(host_of_rank.size()); }
};

}  // namespace crosstalk
