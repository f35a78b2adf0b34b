#include "analysis/stats/statistics.hpp"

#include <cmath>
#include <random>

#include "analysis/stats/measurements.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using Random = std::mt19937_64;

/// The share of simulated runs whose interval holds `truth`. `draw` gives one trial's two means.
template <class Draw>
double coverage(int trials, double truth, Draw draw) {
  constexpr int runs = 4000;
  Random random(trials);
  int covered = 0;
  for (int run = 0; run < runs; ++run) {
    std::vector<double> together(trials);
    std::vector<double> alone(trials);
    for (int k = 0; k < trials; ++k) std::tie(together[k], alone[k]) = draw(random);
    const Interval interval = paired_ratio(together, alone).ci95.value();
    covered += interval.low <= truth && truth <= interval.high ? 1 : 0;
  }
  return static_cast<double>(covered) / runs;
}

/// The mean of 50 iterations around `level`, each 90% correlated with the one before.
double correlated_mean(Random& random, double level) {
  std::normal_distribution<double> normal;
  std::vector<double> times(50);
  double noise = normal(random);
  for (double& time : times) {
    noise = 0.9 * noise + std::sqrt(1 - 0.9 * 0.9) * normal(random);
    time = level * (1 + 0.1 * noise);
  }
  return mean_of(times);
}

TEST(Interval, CoversTheTruthWhenIterationsAreCorrelated) {
  for (const int trials : {3, 5, 20}) {
    const double share = coverage(trials, 1.3, [](Random& random) {
      const double shared_by_the_pair = std::normal_distribution<double>(1, 0.05)(random);
      return std::pair{correlated_mean(random, 1.3 * shared_by_the_pair),
                       correlated_mean(random, shared_by_the_pair)};
    });
    RecordProperty(fmt::format("coverage_{}", trials), fmt::format("{}", share));
    EXPECT_THAT(share, AllOf(testing::Ge(0.92), testing::Le(0.98))) << trials << " trials";
  }
}

TEST(Interval, CoversTheTruthWhenEachTrialCollidesOrNot) {
  const double share = coverage(20, 1.5, [](Random& random) {
    return std::pair{random() % 2 == 0 ? 1.0 : 2.0, 1.0};
  });
  RecordProperty("coverage", fmt::format("{}", share));
  EXPECT_GE(share, 0.90);
}

TEST(Interval, CoversTheTruthWhenTrialsAreSkewed) {
  for (const int trials : {3, 5, 20}) {
    const auto is_nominal = AllOf(testing::Ge(0.92), testing::Le(0.98));
    EXPECT_THAT(
        coverage(trials, std::exp(0.125),
                 [](Random& random) {
                   return std::pair{std::lognormal_distribution<double>(0, 0.5)(random), 1.0};
                 }),
        is_nominal)
        << trials << " lognormal trials";
    EXPECT_THAT(coverage(trials, 1,
                         [](Random& random) {
                           return std::pair{std::exponential_distribution<double>()(random), 1.0};
                         }),
                is_nominal)
        << trials << " exponential trials";
  }
}

TEST(Interval, IsPositiveHoweverWide) {
  EXPECT_GT(paired_ratio(std::vector{2.0, 9.0, 260.0}, std::vector{1.0, 1.0, 1.0}).ci95.value().low,
            0);
}

TEST(Distribution, TheWidestGapIsFoundAcrossTrialsAndTies) {
  const std::vector<std::int64_t> early{1, 2, 2, 3};
  const std::vector<std::int64_t> late{2, 9};
  Distribution both;
  both.add_trial(early);
  both.add_trial(late);
  Distribution one;
  one.add_trial(early);
  EXPECT_DOUBLE_EQ(both.kolmogorov_smirnov(one), 0.25);
  EXPECT_DOUBLE_EQ(one.kolmogorov_smirnov(both), 0.25);
  EXPECT_DOUBLE_EQ(both.kolmogorov_smirnov(both), 0);
}

TEST(Interval, IsStudentsAndNeedsThreeTrials) {
  // The residuals are -1, 0 and 1, and t(0.975, 2) is 4.30265.
  const Estimate estimate = paired_ratio(std::vector{3.0, 4.0, 5.0}, std::vector{2.0, 2.0, 2.0});
  EXPECT_EQ(estimate.value, 2);
  EXPECT_NEAR(estimate.ci95.value().high, 2 * std::exp(4.30265 / std::sqrt(3) / 4), 1e-5);
  EXPECT_FALSE(paired_ratio(std::vector{3.0, 4.0}, std::vector{2.0, 2.0}).ci95);
}

TEST(Distribution, AFastTrialWeighsNoMoreThanASlowOne) {
  const std::vector<std::int64_t> fast(98, 10);
  const std::vector<std::int64_t> slow{500, 700};
  Distribution distribution;
  distribution.add_trial(fast);
  distribution.add_trial(slow);
  EXPECT_DOUBLE_EQ(distribution.share_up_to(10), 0.5);
  EXPECT_EQ(distribution.quantile(0.5), 10);
  EXPECT_EQ(distribution.quantile(0.6), 500);
  EXPECT_EQ(distribution.quantile(0.99), 700);
}

TEST(Thinning, KeepsOutliers) {
  const auto kept = thin(100'000, 10, [](std::size_t i) {
    return Point{static_cast<double>(i), i == 54'321 ? 9.0 : 1.0};
  });
  EXPECT_LE(kept.size(), 20);
  EXPECT_EQ(std::ranges::max(kept, {}, &Point::y).x, 54'321);
}

}  // namespace
}  // namespace crosstalk
