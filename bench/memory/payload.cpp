#include "bench/memory/payload.hpp"

#include <array>
#include <cstring>

namespace crosstalk {

void add_bytes(std::span<std::byte> sum, const std::byte* addend) {
  auto* __restrict into = reinterpret_cast<std::uint8_t*>(sum.data());
  const auto* __restrict from = reinterpret_cast<const std::uint8_t*>(addend);
  for (std::size_t i = 0, size = sum.size(); i < size; ++i) into[i] += from[i];
}

Payload::Payload(Seed seed, int ranks, Bytes lane)
    : seed_(seed),
      ranks_(ranks),
      lane_bits_(static_cast<int>(8 * lane)),
      top_bits_(lane == 1 ? 0x8080808080808080 : 0x8000000080000000),
      even_lanes_(lane == 1 ? 0x00ff00ff00ff00ff : 0x00000000ffffffff) {
  for (int rank = 0; rank < ranks; ++rank) {
    const Source source = source_of(rank);
    sum_ = {sum_.weight + source.weight, add_lanes(sum_.key, source.key)};
  }
  sum_.weight %= std::uint64_t{1} << lane_bits_;
}

Payload::Source Payload::source_of(int rank) const {
  // Weights that summed to a multiple of 256 would multiply the noise away.
  const bool evens_out = rank == 0 && ranks_ % 4 == 0;
  return {evens_out ? 3U : 1U, seed_.with("key").with(rank).bits()};
}

std::uint64_t Payload::add_lanes(std::uint64_t one, std::uint64_t other) const {
  return ((one & ~top_bits_) + (other & ~top_bits_)) ^ ((one ^ other) & top_bits_);
}

/// Gives `use` what `range` should hold, block by block, until it returns false.
template <class Use>
void Payload::for_each_block(Source source, Range range, Use use) const {
  constexpr Bytes word_size = sizeof(std::uint64_t);
  std::array<std::uint64_t, 1024> words;
  for (Bytes done = 0; done < range.size;) {
    const Bytes first_word = (range.offset + done) / word_size;
    const Bytes skipped = (range.offset + done) % word_size;
    const Bytes size = std::min(range.size - done, sizeof words - skipped);
    for (Bytes i = 0; i * word_size < skipped + size; ++i) {
      const std::uint64_t noise = seed_.with(first_word + i).bits();
      const std::uint64_t even = (noise & even_lanes_) * source.weight & even_lanes_;
      const std::uint64_t odd = (noise >> lane_bits_ & even_lanes_) * source.weight & even_lanes_;
      words[i] = add_lanes(even | odd << lane_bits_, source.key);
    }
    if (!use(done, std::as_bytes(std::span(words)).subspan(skipped, size))) return;
    done += size;
  }
}

void Payload::fill(std::span<std::byte> buffer, int rank) const {
  for_each_block(source_of(rank), {0, buffer.size()},
                 [&](Bytes done, std::span<const std::byte> block) {
                   std::memcpy(buffer.data() + done, block.data(), block.size());
                   return true;
                 });
}

std::optional<Bytes> Payload::first_wrong_byte(std::span<const std::byte> buffer,
                                               const Outcome& outcome) const {
  const Source source = outcome.from == Outcome::all_ranks ? sum_ : source_of(outcome.from);
  std::optional<Bytes> wrong;
  for_each_block(source, {outcome.origin, outcome.range.size},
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
