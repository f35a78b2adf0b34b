#pragma once

#include <string>
#include <vector>

#include "core/descriptor.hpp"
#include "lab/lanes.hpp"
#include "lab/network.hpp"
#include "lab/roce/live_file.hpp"

namespace crosstalk::roce {

/// A NIC's several cables, as its host sees an 802.3ad bond's members in sysfs and ethtool.
class Bond {
 public:
  /// It must be made in the NIC's own network namespace.
  Bond(const Network& network, const Fabric& blueprint, int nic, const LabOptions& options,
       std::span<const LaneCounts> counts);

  /// Brings the files up to date. Gives whether any member has a link.
  bool publish();

 private:
  struct Member {
    std::string port;  ///< in the NIC's namespace
    Rate stated_rate;
    LinkDirection sending;
    LiveFile state;
    LiveFile speed;
    LiveFile role;
    LiveFile statistics;
  };

  bool has_pauses_;
  std::span<const LaneCounts> counts_;
  Descriptor socket_;
  Descriptor traffic_;  ///< the namespace's /proc/net/dev
  LiveFile speed_;
  std::vector<Member> members_;
};

}  // namespace crosstalk::roce
