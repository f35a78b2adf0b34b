#pragma once

#include <array>
#include <cstdint>

namespace crosstalk {

// The file that `steer` and the library in its program both map: a `SteeringTally`, and then the
// host's `SteeringEntry`s in the order of their ends.

inline constexpr const char* host_table_variable = "CROSSTALK_STEERING";

using GidBytes = std::array<std::uint8_t, 16>;

struct FlowEnds {
  GidBytes source{};
  GidBytes destination{};

  auto operator<=>(const FlowEnds&) const = default;
};

/// Of queue pairs that have connected.
struct SteeringTally {
  std::uint32_t steered = 0;
  std::uint32_t without_entry = 0;
  std::uint32_t without_gids = 0;  ///< addressed by LID alone
  FlowEnds first_without_entry;
};

struct SteeringEntry {
  static constexpr std::int16_t unchanged = -1;

  FlowEnds ends;
  std::uint32_t flow_label = 0;
  std::int16_t traffic_class = unchanged;
  std::int16_t service_level = unchanged;
  std::uint32_t turns = 0;  ///< in the first entry of these ends: their queue pairs so far
};

}  // namespace crosstalk
