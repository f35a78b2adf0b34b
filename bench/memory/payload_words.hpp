#pragma once

#include <cstdint>

#include "core/random.hpp"

namespace crosstalk {

/// What one buffer holds: word i is noise(i) × weight + key, lane by lane. The noise is the sum of
/// a term for the word's block and one for its place there, so that a CPU needs only a table and an
/// addition for each word. The GPU kernels use this too, so it keeps to C++17's constant
/// expressions.
struct PayloadWords {
  static constexpr std::uint64_t block_words = 512;

  Seed seed;
  int lane_bits = 8;  ///< or 32
  std::uint64_t weight = 0;
  std::uint64_t key = 0;
  /// Each 32-bit lane is a small whole number, which a kernel stores as a float. Their sums over
  /// 40,000 ranks are then exact in any order.
  bool holds_floats = false;

  static constexpr std::uint64_t small_noise = 0x0000003f0000003f;
  static constexpr std::uint64_t small_key = 0x000000ff000000ff;

  [[nodiscard]] constexpr std::uint64_t add_lanes(std::uint64_t one, std::uint64_t other) const {
    const std::uint64_t top_bits = lane_bits == 8 ? 0x8080808080808080 : 0x8000000080000000;
    return ((one & ~top_bits) + (other & ~top_bits)) ^ ((one ^ other) & top_bits);
  }

  [[nodiscard]] constexpr std::uint64_t weighted(Seed noise) const {
    const std::uint64_t even_lanes = lane_bits == 8 ? 0x00ff00ff00ff00ff : 0x00000000ffffffff;
    const std::uint64_t bits = holds_floats ? noise.bits() & small_noise : noise.bits();
    const std::uint64_t even = (bits & even_lanes) * weight & even_lanes;
    const std::uint64_t odd = (bits >> lane_bits & even_lanes) * weight & even_lanes;
    return even | odd << lane_bits;
  }

  [[nodiscard]] constexpr std::uint64_t place_term(std::uint64_t place) const {
    return weighted(seed.with(place));
  }
  [[nodiscard]] constexpr std::uint64_t block_term(std::uint64_t block) const {
    return add_lanes(weighted(seed.with(block_words + block)), key);
  }

  [[nodiscard]] constexpr std::uint64_t at(std::uint64_t index) const {
    return add_lanes(place_term(index % block_words), block_term(index / block_words));
  }
};

}  // namespace crosstalk
