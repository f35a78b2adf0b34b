#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "lab/lanes.hpp"
#include "lab/network.hpp"

namespace crosstalk {

/// An entry for each direction of `fabric`, in memory that forked processes share.
std::span<LaneCounts> share_lane_counts(const Fabric& fabric);

std::filesystem::path nic_counters_folder(const std::string& host);

/// In and out, for an interface in the `table` of /proc/net/dev. Empty if it is not there.
std::pair<std::string_view, std::string_view> byte_counts(std::string_view table,
                                                          const std::string& interface);

/// What the relay has counted at a port that is `sending` on these, as `ethtool -S` prints it.
std::string relay_statistics(std::span<const LaneCounts> counts,
                             const std::vector<LinkDirection>& sending, bool has_pauses);

/// Writes what the relay has counted at each NIC.
class NicPublisher {
 public:
  NicPublisher(const Network& network, const LabOptions& options,
               std::span<const LaneCounts> counts);

  void publish();

 private:
  struct Nic {
    std::filesystem::path file;
    std::vector<LinkDirection> sending;
    std::string published;
  };

  bool has_pauses_;
  std::span<const LaneCounts> counts_;
  std::vector<Nic> nics_;
};

/// Makes the pipe switches.csv in the lab's folder.
void offer_switch_counters();

/// Never returns. Whoever reads that pipe gets every switch port's counters of that moment. A port
/// is named after the link that `blueprint` gives it.
void serve_switch_counters(const Network& network, const Fabric& blueprint,
                           const LabOptions& options, std::span<const LaneCounts> counts);

}  // namespace crosstalk
