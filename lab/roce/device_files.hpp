#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "lab/roce/commands.hpp"
#include "lab/roce/counters.hpp"

namespace crosstalk::roce {

/// One device's folder of /sys/class/infiniband, laid out as mlx5's.
class DeviceFiles {
 public:
  /// `drafts` is a new folder on the same file system, which nobody reads.
  DeviceFiles(const std::filesystem::path& folder, const std::filesystem::path& drafts,
              const std::string& interface, Rate rate, const PortState& port);

  void publish(const PortState& port, const PortCounters& counters);

 private:
  /// Two files that change places, so that no reader sees half a value.
  struct LiveFile {
    std::filesystem::path shown;
    std::filesystem::path spare;
    std::string text;

    void show(const std::string& value);
  };

  std::vector<LiveFile> files_;  ///< those of `counter_files`, and then the port's two states
};

}  // namespace crosstalk::roce
