#pragma once

#include <span>
#include <string>

#include "core/descriptor.hpp"
#include "lab/lanes.hpp"

namespace crosstalk {

// Linux has no queue that pauses its neighbour, and many kernels have none that marks or loses
// packets. So a cable that must do one of those is cut in two, and a process joins the halves.

bool is_relayed(const FaultyFabric& built, const LabOptions& options, int link);

/// The relay's interface on which a direction's packets arrive.
inline std::string relay_port(LinkDirection direction) {
  return "wire" + std::to_string(direction.index());
}

/// Takes every packet of the network namespace that it is made in.
class Relay {
 public:
  Relay(const FaultyFabric& built, const LabOptions& options, std::span<LaneCounts> counts);

  /// Never returns. `publish` is called every few milliseconds.
  void run(const std::function<void()>& publish);

 private:
  void receive(Duration now);
  void transmit(LinkDirection direction, Packet& packet) const;
  void warn_of_drops();

  Lanes lanes_;
  Descriptor socket_;
  std::uint8_t* ring_ = nullptr;
  std::size_t next_frame_ = 0;
  std::vector<int> interfaces_;                        ///< by direction
  std::unordered_map<int, LinkDirection> directions_;  ///< by interface
  bool has_warned_ = false;
};

}  // namespace crosstalk
