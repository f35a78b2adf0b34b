#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/random.hpp"
#include "patterns/schedule.hpp"

namespace crosstalk {

/// Adds `addend` to `sum` byte by byte. Bytes let any size be cut anywhere, and sums that wrap are
/// exact in any order.
void add_bytes(std::span<std::byte> sum, const std::byte* addend);

/// The contents of a job's buffers in a checked iteration.
///
/// Each lane is noise that depends on its place, plus a key that depends on the rank. So a byte
/// that is damaged, misplaced or from the wrong rank shows, and the sum over all ranks has the same
/// form, which one pass can check.
class Payload {
 public:
  /// `lane` is the width that the job sums in: 1 or 4 bytes.
  Payload(Seed seed, int ranks, Bytes lane);

  void fill(std::span<std::byte> buffer, int rank) const;
  /// The offset of the first byte that is not as `outcome` says.
  [[nodiscard]] std::optional<Bytes> first_wrong_byte(std::span<const std::byte> buffer,
                                                      const Outcome& outcome) const;

 private:
  /// Word i of a buffer is noise(i) × weight + key, lane by lane.
  struct Source {
    std::uint64_t weight = 0;
    std::uint64_t key = 0;
  };

  [[nodiscard]] Source source_of(int rank) const;
  [[nodiscard]] std::uint64_t add_lanes(std::uint64_t one, std::uint64_t other) const;
  template <class Use>
  void for_each_block(Source source, Range range, Use use) const;

  Seed seed_;
  int ranks_;
  int lane_bits_;
  std::uint64_t top_bits_;    ///< of each lane
  std::uint64_t even_lanes_;  ///< all their bits
  Source sum_;
};

}  // namespace crosstalk
