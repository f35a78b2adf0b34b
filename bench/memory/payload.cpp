#include "bench/memory/payload.hpp"

#include <array>
#include <cstring>
#include "core/vectorised.hpp"

namespace crosstalk {
namespace {

constexpr Bytes word_size = sizeof(std::uint64_t);
constexpr Bytes block_size = PayloadWords::block_words * word_size;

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

CROSSTALK_VECTORISED bool holds_block(const BlockMaker& maker, Bytes block, const std::byte* held) {
  const PayloadWords words = maker.words;
  const std::uint64_t term = words.block_term(block);
  std::uint64_t wrong_bits = 0;
  for (std::size_t place = 0; place < PayloadWords::block_words; ++place) {
    std::uint64_t word = 0;
    std::memcpy(&word, held + place * word_size, word_size);
    wrong_bits |= word ^ words.add_lanes(maker.place_terms[place], term);
  }
  return wrong_bits == 0;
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
  for (Bytes done = 0, size = 0; done < outcome.range.size; done += size) {
    const Bytes block = (outcome.origin + done) / block_size;
    const Bytes skipped = (outcome.origin + done) % block_size;
    size = std::min(outcome.range.size - done, block_size - skipped);
    const auto held = buffer.subspan(outcome.range.offset + done, size);
    if (size == block_size && holds_block(maker, block, held.data())) continue;
    std::array<std::byte, block_size> wanted;
    write_block(maker, block, wanted.data());
    if (std::memcmp(held.data(), wanted.data() + skipped, size) != 0)
      return outcome.range.offset + done +
             (std::ranges::mismatch(held, std::span(wanted).subspan(skipped)).in1 - held.begin());
  }
  return std::nullopt;
}

}  // namespace crosstalk
