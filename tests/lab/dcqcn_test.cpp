#include "lab/virtual_lab.hpp"
#include "support/helpers.hpp"

namespace crosstalk::roce {
namespace {

using namespace std::chrono_literals;

constexpr DcqcnParameters round_numbers{.line_rate = 1024,
                                        .alpha_period = 10ms,
                                        .increase_period = 10ms,
                                        .increase_bytes = 100,
                                        .gain = 0.5,
                                        .fast_recovery_steps = 2,
                                        .additive_step = 32,
                                        .hyper_step = 128,
                                        .least_rate = 8};

TEST(Dcqcn, CutsByHalfOfAlphaWhichDecaysWithoutCnps) {
  ReactionPoint point(round_numbers);
  point.on_cnp(1s);
  EXPECT_EQ(point.rate_at(1s), 512);
  // Two quiet periods: the rate is 896, and alpha a quarter.
  point.on_cnp(1020ms);
  EXPECT_EQ(point.rate_at(1020ms), 896 * (1 - 0.25 / 2));
  point.on_cnp(1020ms);
  EXPECT_EQ(point.rate_at(1020ms), 784 * (1 - 0.625 / 2));
  for (int i = 0; i < 20; ++i) point.on_cnp(1020ms);
  EXPECT_EQ(point.rate_at(1020ms), 8);
}

TEST(Dcqcn, RecoversFastThenByAdditionAndByHyperStepsOnceBothCountersPass) {
  ReactionPoint point(round_numbers);
  for (int i = 0; i < 2; ++i) point.on_cnp(1s);  // the rate is 256, and its target 512
  EXPECT_EQ(point.rate_at(1020ms), 448);
  EXPECT_EQ(point.rate_at(1030ms), (448 + 544) / 2);
  for (int i = 0; i < 2; ++i) point.on_sent(100);
  EXPECT_EQ(point.rate_at(1030ms), ((496 + 576) / 2 + 608) / 2);
  point.on_sent(100);
  EXPECT_EQ(point.rate_at(1030ms), (572 + 608 + 128) / 2);
  EXPECT_EQ(point.rate_at(10s), 1024);
}

struct StreamsResult {
  std::vector<double> shares;  ///< of a link
  std::int64_t pause_frames;
};

/// Streams between these pairs of NICs, over two seconds after a first.
StreamsResult run_streams(const char* fabric, const std::vector<std::pair<int, int>>& pairs,
                          bool ecn) {
  constexpr Bytes size = 64 * kibibyte;
  VirtualLab lab(fabric, {.rdma = true, .lossless = true, .ecn = ecn});
  std::vector<VirtualLab::End*> ends;
  ends.reserve(pairs.size());
  for (const auto& [from, to] : pairs) ends.push_back(&lab.connect(from, to, size));
  std::vector<std::size_t> posted(ends.size());
  const auto keep_busy = [&] {
    for (std::size_t i = 0; i < ends.size(); ++i)
      for (; posted[i] < ends[i]->completions().size() + 8; ++posted[i]) ends[i]->post_write(size);
  };
  lab.run(1s, keep_busy);
  const std::vector<std::size_t> before = posted;
  const std::int64_t pauses_before = lab.pause_frames();
  lab.run(2s, keep_busy);
  StreamsResult result{.pause_frames = lab.pause_frames() - pauses_before};
  for (std::size_t i = 0; i < ends.size(); ++i)
    result.shares.push_back(static_cast<double>((posted[i] - before[i]) * size) / 2 / 12.5e6);
  return result;
}

TEST(Dcqcn, LeavesALoneFlowAtTheLineRate) {
  EXPECT_THAT(run_streams("fat-tree:hosts=2,leaves=2,spines=1,rate=100Mbps", {{0, 1}}, true).shares,
              ElementsAre(testing::DoubleNear(0.98, 0.01)));
}

TEST(Dcqcn, SharesTheParkingLotThatPfcGivesToTheLoneSender) {
  const char* const fabric = "fat-tree:hosts=12,leaves=3,spines=1,rate=100Mbps";
  const std::vector<std::pair<int, int>> pairs{{0, 8}, {1, 9}, {2, 10}, {4, 11}};
  const StreamsResult paused = run_streams(fabric, pairs, false);
  const StreamsResult controlled = run_streams(fabric, pairs, true);
  EXPECT_GT(paused.shares.back(), 0.45);
  EXPECT_THAT(controlled.shares, testing::Each(testing::DoubleNear(0.245, 0.2 * 0.245)));
  EXPECT_LT(10 * controlled.pause_frames, paused.pause_frames);
}

TEST(Dcqcn, FreesTheVictimOfAnIncastsPauses) {
  const char* const fabric = "fat-tree:hosts=8,leaves=2,spines=1,rate=100Mbps,uplink=400Mbps";
  const std::vector<std::pair<int, int>> pairs{{0, 4}, {1, 4}, {3, 4}, {5, 4}, {7, 4}, {2, 6}};
  EXPECT_LT(run_streams(fabric, pairs, false).shares.back(), 0.5);
  EXPECT_GT(run_streams(fabric, pairs, true).shares.back(), 0.98 / 1.3);
}

}  // namespace
}  // namespace crosstalk::roce
