#pragma once

#include <array>

#include "bench/time.hpp"

namespace crosstalk {

/// What a NIC reported by itself. It is plain bytes.
struct NicEvent {
  Time time;  ///< when it was read
  bool is_link_change = false;
  std::array<char, 48> name{};  ///< its driver's, such as "GID table change"
};

}  // namespace crosstalk
