#include "analysis/stats/counter_series.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using Fault = CounterSeries::Fault;
constexpr std::int64_t top = std::int64_t{1} << 32;

/// One sample every 100 ns.
CounterSeries series_of(const CounterRow& counter,
                        const std::vector<std::optional<std::int64_t>>& values) {
  std::vector<CounterSampleRow> samples;
  samples.reserve(values.size());
  for (const auto& value : values)
    samples.push_back({.time_ns = 100 * std::ssize(samples), .value = value});
  return {counter, samples};
}

TEST(CounterSeries, WordsBecomeBytesWithoutRounding) {
  constexpr std::int64_t huge = std::int64_t{1} << 62;
  EXPECT_EQ(series_of({.scale = 4}, {huge, huge + 1, huge + 3}).count(), 12);
}

TEST(CounterSeries, AWrapIsUndoneAndAResetIsNot) {
  const CounterRow narrow{.wraps_at = 32};
  CounterSeries wrapped = series_of(narrow, {top - 10, top - 1, 5, 20});
  EXPECT_EQ(wrapped.fault(), Fault::none);
  EXPECT_EQ(wrapped.count(), 30);
  wrapped.doubt_wraps();
  EXPECT_EQ(wrapped.fault(), Fault::reset);
  EXPECT_EQ(series_of(narrow, {top / 2, 5}).fault(), Fault::reset);
  EXPECT_EQ(series_of(narrow, {top + 9, 5}).fault(), Fault::reset);
  EXPECT_EQ(series_of({}, {top - 1, 5}).fault(), Fault::reset);
}

TEST(CounterSeries, OneAtItsCeilingGivesNoCount) {
  EXPECT_EQ(series_of({.sticks_at = 16}, {65535, 65535}).fault(), Fault::stuck);
  EXPECT_EQ(series_of({.sticks_at = 8}, {250, 255}).fault(), Fault::stuck);
  EXPECT_EQ(series_of({.sticks_at = 32}, {top - 5, top - 1, top + 5}).count(), 10);
}

TEST(CounterSeries, OnlyAMissingEdgeLosesTheCount) {
  EXPECT_EQ(series_of({}, {1, std::nullopt, 9}).at(100), 4);
  EXPECT_EQ(series_of({}, {1, 9, std::nullopt}).fault(), Fault::unread);
  EXPECT_EQ(series_of({}, {std::nullopt, 1, 9}).fault(), Fault::unread);
}

TEST(CounterSeries, ASlowlyRefreshedCountRisesEvenly) {
  const CounterSeries series = series_of({.refresh_ns = 400}, {0, 0, 0, 0, 40, 40, 40, 40, 80});
  for (int time = 0; time <= 800; time += 50) EXPECT_DOUBLE_EQ(series.at(time), time / 10.0);
}

TEST(CounterSeries, AGaugeGivesItsPeak) {
  const CounterSeries series = series_of({.gauge = true}, {5, 90, 2});
  EXPECT_EQ(series.count(), 90);
  EXPECT_EQ(series.highest_between(90, 200), 90);
  EXPECT_LT(series.highest_between(150, 200), 90);
}

}  // namespace
}  // namespace crosstalk
