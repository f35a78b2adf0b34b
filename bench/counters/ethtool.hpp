#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"

namespace crosstalk {

inline constexpr std::string_view emulated_driver = "the lab";

/// What `ethtool -S` prints for one interface.
struct EthtoolStatistics {
  std::string driver;
  std::optional<Duration> refresh;  ///< where the driver says how often it fetches them
  std::vector<std::pair<std::string, std::uint64_t>> values;

  [[nodiscard]] std::optional<std::int64_t> find(std::string_view name) const;
};

/// Nothing, with the reason in `errno`, where the driver gives none. Needs no privilege.
std::optional<EthtoolStatistics> read_ethtool(const std::string& interface);

}  // namespace crosstalk
