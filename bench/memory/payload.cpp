#include "bench/memory/payload.hpp"

#include <array>
#include <cstring>

namespace crosstalk {
namespace {

/// Gives `use` what `range` should hold, block by block, until it returns false.
template <class Use>
void for_each_block(const PayloadWords source, Range range, Use use) {
  constexpr Bytes word_size = sizeof(std::uint64_t);
  std::array<std::uint64_t, 1024> words;
  for (Bytes done = 0; done < range.size;) {
    const Bytes first_word = (range.offset + done) / word_size;
    const Bytes skipped = (range.offset + done) % word_size;
    const Bytes size = std::min(range.size - done, sizeof words - skipped);
    for (Bytes i = 0; i * word_size < skipped + size; ++i) words[i] = source.at(first_word + i);
    if (!use(done, std::as_bytes(std::span(words)).subspan(skipped, size))) return;
    done += size;
  }
}

}  // namespace

void add_bytes(std::span<std::byte> sum, const std::byte* addend) {
  auto* __restrict into = reinterpret_cast<std::uint8_t*>(sum.data());
  const auto* __restrict from = reinterpret_cast<const std::uint8_t*>(addend);
  for (std::size_t i = 0, size = sum.size(); i < size; ++i) into[i] += from[i];
}

Payload::Payload(Seed seed, int ranks, Bytes lane)
    : ranks_(ranks), sum_{seed, static_cast<int>(8 * lane)} {
  for (int rank = 0; rank < ranks; ++rank) {
    const PayloadWords words = words_of(rank);
    sum_.weight += words.weight;
    sum_.key = sum_.add_lanes(sum_.key, words.key);
  }
  sum_.weight %= std::uint64_t{1} << sum_.lane_bits;
}

PayloadWords Payload::words_of(int rank) const {
  if (rank == Outcome::all_ranks) return sum_;
  // Weights that summed to a multiple of 256 would multiply the noise away.
  const bool evens_out = rank == 0 && ranks_ % 4 == 0;
  return {sum_.seed, sum_.lane_bits, evens_out ? 3U : 1U, sum_.seed.with("key").with(rank).bits()};
}

void Payload::fill(std::span<std::byte> buffer, int rank) const {
  for_each_block(words_of(rank), {0, buffer.size()},
                 [&](Bytes done, std::span<const std::byte> block) {
                   std::memcpy(buffer.data() + done, block.data(), block.size());
                   return true;
                 });
}

std::optional<Bytes> Payload::first_wrong_byte(std::span<const std::byte> buffer,
                                               const Outcome& outcome) const {
  std::optional<Bytes> wrong;
  for_each_block(words_of(outcome.from), {outcome.origin, outcome.range.size},
                 [&](Bytes done, std::span<const std::byte> block) {
                   const auto held = buffer.subspan(outcome.range.offset + done, block.size());
                   if (std::memcmp(held.data(), block.data(), block.size()) == 0) return true;
                   wrong = outcome.range.offset + done +
                           (std::ranges::mismatch(held, block).in1 - held.begin());
                   return false;
                 });
  return wrong;
}

}  // namespace crosstalk
