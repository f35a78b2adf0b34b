#pragma once

#include <cstdint>

#include "core/random.hpp"

namespace crosstalk {

/// What one buffer holds: word i is noise(i) × weight + key, lane by lane. The CPU and the GPU
/// kernels both use this, so it keeps to constant expressions of C++17.
struct PayloadWords {
  Seed seed;
  int lane_bits = 8;  ///< or 32
  std::uint64_t weight = 0;
  std::uint64_t key = 0;

  [[nodiscard]] constexpr std::uint64_t add_lanes(std::uint64_t one, std::uint64_t other) const {
    const std::uint64_t top_bits = lane_bits == 8 ? 0x8080808080808080 : 0x8000000080000000;
    return ((one & ~top_bits) + (other & ~top_bits)) ^ ((one ^ other) & top_bits);
  }

  [[nodiscard]] constexpr std::uint64_t at(std::uint64_t index) const {
    const std::uint64_t even_lanes = lane_bits == 8 ? 0x00ff00ff00ff00ff : 0x00000000ffffffff;
    const std::uint64_t noise = seed.with(index).bits();
    const std::uint64_t even = (noise & even_lanes) * weight & even_lanes;
    const std::uint64_t odd = (noise >> lane_bits & even_lanes) * weight & even_lanes;
    return add_lanes(even | odd << lane_bits, key);
  }
};

}  // namespace crosstalk
