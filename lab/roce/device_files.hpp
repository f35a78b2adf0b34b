#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "lab/roce/commands.hpp"
#include "lab/roce/counters.hpp"
#include "lab/roce/live_file.hpp"

namespace crosstalk::roce {

/// One device's folder of /sys/class/infiniband, laid out as mlx5's.
class DeviceFiles {
 public:
  struct Interfaces {
    std::string addressed;  ///< the one that has the GIDs' addresses
    std::string own;        ///< of its PCI function, which under a bond is the first member
  };

  /// An InfiniBand port shows no interface.
  DeviceFiles(const std::filesystem::path& folder, const Interfaces& interfaces, Rate rate,
              const PortState& port);

  void publish(const PortState& port, const PortCounters& counters);

 private:
  std::vector<std::pair<CounterFile, LiveFile>> counters_;
  LiveFile physical_state_;
  LiveFile state_;
};

}  // namespace crosstalk::roce
