#pragma once

#include <optional>
#include <string_view>

#include "core/units.hpp"

namespace crosstalk {

/// How one family of NICs differs from the others.
struct NicFamily {
  std::string_view drivers;  ///< the beginnings of its kernel drivers' names, separated by spaces
  bool label_sets_source_port = false;  ///< a QP's flow label gives its UDP source port
  bool runs_on_cpu = false;             ///< so a rank that spun would slow its own NIC
  bool fails_ucx_dgid_check = false;    ///< by its IPv4 headers
  bool retries_forever_at_seven = false;
  /// Many drivers report PFC settings over DCB and leave its counts at zero for ever.
  bool counts_pauses_in_dcb = false;
  /// The default, where the driver only polls the NIC for what ethtool shows.
  std::optional<Duration> ethtool_refresh;
  /// Shows a port's cable, optics and errors, with {} for the RDMA device. Empty for ethtool.
  std::string_view cable_command;
};

/// An unknown driver's has no quirk and no ability.
const NicFamily& nic_family(std::string_view driver);

}  // namespace crosstalk
