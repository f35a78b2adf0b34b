#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

// The last bits of a slow job's times are noise, and would be a third of its record.
namespace crosstalk {

/// A power of two, so that whole bits are zero: at most 256 ns, and 1/4096 of the transfer.
constexpr std::int64_t resolution_for(std::int64_t mean_transfer_ns) {
  return static_cast<std::int64_t>(std::bit_floor(
      static_cast<std::uint64_t>(std::clamp<std::int64_t>(mean_transfer_ns / 4096, 1, 256))));
}

constexpr std::int64_t rounded_to(std::int64_t resolution, std::int64_t ns) {
  return (ns + resolution / 2) & -resolution;
}

/// A time that rounding would carry into or out of the window stays as it is.
constexpr std::int64_t rounded_beside(std::int64_t open_ns, std::int64_t close_ns,
                                      std::int64_t resolution, std::int64_t ns) {
  const std::int64_t rounded = rounded_to(resolution, ns);
  const bool crosses =
      (rounded < open_ns) != (ns < open_ns) || (rounded < close_ns) != (ns < close_ns);
  return crosses ? ns : rounded;
}

}  // namespace crosstalk
