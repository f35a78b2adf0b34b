#include "bench/memory/payload.hpp"

#include <array>
#include <cstring>

#include "core/vectorised.hpp"

namespace crosstalk {
namespace {

constexpr Bytes word_size = sizeof(std::uint64_t);
constexpr Bytes block_size = PayloadWords::block_words * word_size;
constexpr Bytes streams = 4;  // a core reads memory faster from several places than from one

/// One buffer's words, with the table that makes whole blocks of them quick.
struct BlockMaker {
  explicit BlockMaker(const PayloadWords& source) : words(source) {
    for (std::size_t place = 0; place < place_terms.size(); ++place)
      place_terms[place] = words.place_term(place);
  }

  PayloadWords words;
  alignas(64) std::array<std::uint64_t, PayloadWords::block_words> place_terms;
};

CROSSTALK_VECTORISED void write_block(const BlockMaker& maker, Bytes block,
                                      std::byte* __restrict into) {
  const PayloadWords words = maker.words;
  const std::uint64_t term = words.block_term(block);
  for (std::size_t place = 0; place < PayloadWords::block_words; ++place) {
    const std::uint64_t word = words.add_lanes(maker.place_terms[place], term);
    std::memcpy(into + place * word_size, &word, word_size);
  }
}

/// Whether `streams` blocks are correct, which lie `stride` blocks apart.
template <class Lane>
[[gnu::always_inline]] inline bool holds_lanes(const BlockMaker& maker, Bytes block, Bytes stride,
                                               const std::byte* held) {
  using Lanes [[gnu::vector_size(32)]] = Lane;
  using Words [[gnu::vector_size(32)]] = std::uint64_t;
  constexpr Bytes ahead = 512;
  Lanes terms[streams];
  for (std::size_t stream = 0; stream < streams; ++stream)
    terms[stream] =
        reinterpret_cast<Lanes>(Words{} + maker.words.block_term(block + stream * stride));
  Lanes wrong_bits{};
  for (Bytes offset = 0; offset < block_size; offset += sizeof(Lanes)) {
    Lanes place_terms;
    std::memcpy(&place_terms, &maker.place_terms[offset / word_size], sizeof(Lanes));
    for (std::size_t stream = 0; stream < streams; ++stream) {
      const std::byte* const next = held + stream * stride * block_size + offset;
      if (offset % 64 == 0) __builtin_prefetch(next + ahead, 0, 0);
      Lanes found;
      std::memcpy(&found, next, sizeof(Lanes));
      wrong_bits |= found ^ (place_terms + terms[stream]);
    }
  }
  const auto bits = reinterpret_cast<Words>(wrong_bits);
  return (bits[0] | bits[1] | bits[2] | bits[3]) == 0;
}

/// Whether `held` has `streams` × `stride` correct blocks, from `first` on.
CROSSTALK_VECTORISED bool holds_blocks(const BlockMaker& maker, Bytes first, Bytes stride,
                                       const std::byte* held) {
  bool is_correct = true;
  for (Bytes i = 0; i < stride; ++i, held += block_size)
    is_correct &= maker.words.lane_bits == 8
                      ? holds_lanes<std::uint8_t>(maker, first + i, stride, held)
                      : holds_lanes<std::uint32_t>(maker, first + i, stride, held);
  return is_correct;
}

CROSSTALK_VECTORISED void add_each(std::uint8_t* __restrict sum,
                                   const std::uint8_t* __restrict addend, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) sum[i] += addend[i];
}

}  // namespace

void add_bytes(std::span<std::byte> sum, const std::byte* addend) {
  add_each(reinterpret_cast<std::uint8_t*>(sum.data()),
           reinterpret_cast<const std::uint8_t*>(addend), sum.size());
}

Payload::Payload(Seed seed, int ranks, Bytes lane, bool holds_floats)
    : ranks_(ranks),
      sum_{.seed = seed, .lane_bits = static_cast<int>(8 * lane), .holds_floats = holds_floats} {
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
  const std::uint64_t key = sum_.seed.with("key").with(rank).bits();
  return {sum_.seed, sum_.lane_bits, evens_out ? 3U : 1U,
          sum_.holds_floats ? key & PayloadWords::small_key : key, sum_.holds_floats};
}

void Payload::fill(std::span<std::byte> buffer, int rank) const {
  const BlockMaker maker(words_of(rank));
  Bytes block = 0;
  for (; buffer.size() >= block_size; buffer = buffer.subspan(block_size))
    write_block(maker, block++, buffer.data());
  std::array<std::byte, block_size> last;
  write_block(maker, block, last.data());
  std::copy_n(last.begin(), buffer.size(), buffer.begin());
}

std::optional<Bytes> Payload::first_wrong_byte(std::span<const std::byte> buffer,
                                               const Outcome& outcome) const {
  const BlockMaker maker(words_of(outcome.from));
  bool seems_correct = true;
  for (Bytes done = 0, size = 0; done < outcome.range.size; done += size) {
    const Bytes block = (outcome.origin + done) / block_size;
    const Bytes skipped = (outcome.origin + done) % block_size;
    // Once the quick way has seen a fault, the slow way finds where it is.
    const Bytes stride = (outcome.range.size - done) / block_size / streams;
    if (skipped == 0 && stride > 0 && seems_correct) {
      size = streams * stride * block_size;
      seems_correct =
          holds_blocks(maker, block, stride, buffer.data() + outcome.range.offset + done);
      if (seems_correct) continue;
    }
    size = std::min(outcome.range.size - done, block_size - skipped);
    const auto held = buffer.subspan(outcome.range.offset + done, size);
    std::array<std::byte, block_size> wanted;
    write_block(maker, block, wanted.data());
    if (std::memcmp(held.data(), wanted.data() + skipped, size) != 0)
      return outcome.range.offset + done +
             (std::ranges::mismatch(held, std::span(wanted).subspan(skipped)).in1 - held.begin());
  }
  return std::nullopt;
}

}  // namespace crosstalk
