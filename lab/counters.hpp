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

/// Writes what the relay has counted at each NIC as `ethtool -S` prints a real one's.
class NicPublisher {
 public:
  NicPublisher(const FaultyFabric& built, const LabOptions& options,
               std::span<const LaneCounts> counts);

  void publish();

 private:
  struct Nic {
    std::filesystem::path file;
    std::vector<LinkDirection> sending;
    std::string published;
  };

  [[nodiscard]] std::string statistics_of(const Nic& nic) const;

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
