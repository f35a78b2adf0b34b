#include "bench/memory/payload.hpp"

#include <array>

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

constexpr Bytes payload_size = 41001;

std::vector<std::byte> filled(const Payload& payload, int rank) {
  std::vector<std::byte> buffer(payload_size);
  payload.fill(buffer, rank);
  return buffer;
}

TEST(Payload, FloatsOfManyRanksSumExactly) {
  constexpr int ranks = 40000;
  const Payload payload(Seed(1), ranks, 4, true);
  const auto lanes = [](std::uint64_t word) { return std::array{word & 0xffffffff, word >> 32}; };
  for (const std::uint64_t index : {0, 1, 513, 1 << 30}) {
    std::array<float, 2> sums{};
    for (int rank = 0; rank < ranks; ++rank)
      for (int lane = 0; lane < 2; ++lane)
        sums[lane] += static_cast<float>(lanes(payload.words_of(rank).at(index))[lane]);
    const auto wanted = lanes(payload.words_of(Outcome::all_ranks).at(index));
    EXPECT_THAT(wanted, ElementsAre(static_cast<std::uint64_t>(sums[0]),
                                    static_cast<std::uint64_t>(sums[1])));
    EXPECT_NE(wanted[0], wanted[1]);
  }
}

TEST(Payload, AFlippedBitIsFoundAnywhere) {
  for (const Bytes lane : {1, 4}) {
    const Payload payload(Seed(1), 4, lane);
    auto buffer = filled(payload, 2);
    const Outcome outcome{{3, payload_size - 3}, 2, 3};
    ASSERT_EQ(payload.first_wrong_byte(buffer, outcome), std::nullopt);
    for (Bytes offset = 3; offset < payload_size; offset += offset < 100 ? 1 : 7) {
      const std::byte bit = std::byte{1} << offset % 8;
      buffer[offset] ^= bit;
      ASSERT_EQ(payload.first_wrong_byte(buffer, outcome), offset);
      buffer[offset] ^= bit;
    }
  }
}

TEST(Payload, DataFromTheWrongRankOrPlaceIsFound) {
  const Payload payload(Seed(1), 300, 1);
  EXPECT_TRUE(payload.first_wrong_byte(filled(payload, 1), {{0, 64}, 257, 0}));
  EXPECT_TRUE(payload.first_wrong_byte(filled(payload, 1), {{0, 64}, 1, 8}));
  EXPECT_TRUE(payload.first_wrong_byte(filled(payload, 1), {{0, 4096}, 1, 4096}));
}

TEST(Payload, TheCpusBlocksAreTheWordsThatAGpuMakes) {
  for (const Bytes lane : {1, 4}) {
    const Payload payload(Seed(1), 4, lane);
    std::vector<std::uint64_t> words(1200);
    payload.fill(std::as_writable_bytes(std::span(words)), 0);
    for (std::size_t i = 0; i < words.size(); ++i) ASSERT_EQ(words[i], payload.words_of(0).at(i));
  }
}

TEST(Payload, ASumNeedsEveryRankOnceAndInPlace) {
  for (const int ranks : {2, 3, 4, 256}) {
    const Payload payload(Seed(1), ranks, 1);
    const Outcome whole{{0, payload_size}, Outcome::all_ranks, 0};
    std::vector<std::byte> sum(payload_size);
    for (int rank = 0; rank < ranks; ++rank) {
      ASSERT_TRUE(payload.first_wrong_byte(sum, whole));
      add_bytes(sum, filled(payload, rank).data());
    }
    EXPECT_EQ(payload.first_wrong_byte(sum, whole), std::nullopt);
    EXPECT_TRUE(payload.first_wrong_byte(sum, {{0, 64}, Outcome::all_ranks, 8}));
    add_bytes(sum, filled(payload, 1).data());
    EXPECT_TRUE(payload.first_wrong_byte(sum, whole));
  }
}

}  // namespace
}  // namespace crosstalk
