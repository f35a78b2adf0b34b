#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "bench/memory/payload_words.hpp"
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
  /// `lane` is the width that the job sums in: 1 or 4 bytes. Floats are for a GPU's kernels, which
  /// take `words_of`; `fill` and `first_wrong_byte` know only integers.
  Payload(Seed seed, int ranks, Bytes lane, bool holds_floats = false);

  void fill(std::span<std::byte> buffer, int rank) const;
  /// The offset of the first byte that is not as `outcome` says.
  [[nodiscard]] std::optional<Bytes> first_wrong_byte(std::span<const std::byte> buffer,
                                                      const Outcome& outcome) const;

  /// The words of one rank, or of the sum for `Outcome::all_ranks`.
  [[nodiscard]] PayloadWords words_of(int rank) const;

 private:
  int ranks_;
  PayloadWords sum_;
};

}  // namespace crosstalk
