#include "analysis/stats/counter_series.hpp"

#include <cmath>

#include "core/text.hpp"

namespace crosstalk {
namespace {

bool has_value(const CounterSampleRow& sample) { return sample.value >= 0; }

/// 2 to the power of a narrow counter's width.
std::optional<std::int64_t> range_of(std::optional<std::int32_t> bits) {
  if (!bits || *bits < 1 || *bits > 62) return std::nullopt;
  return std::int64_t{1} << *bits;
}

/// A wrap is a short step over the top. Any other fall is a reset.
std::optional<std::int64_t> step_over_top(std::int64_t before, std::int64_t after,
                                          std::optional<std::int64_t> range) {
  constexpr std::int64_t parts = 16;
  if (!range || before >= *range || *range - before + after > *range / parts) return std::nullopt;
  return *range - before + after;
}

}  // namespace

std::optional<double> growth_between(const CounterRow& counter, const CounterSampleRow& before,
                                     const CounterSampleRow& after) {
  if (!has_value(before) || !has_value(after)) return std::nullopt;
  double step = static_cast<double>(*after.value - *before.value) +
                (after.fraction.value_or(0) - before.fraction.value_or(0));
  if (step < 0) {
    const auto wrapped = step_over_top(*before.value, *after.value, range_of(counter.wraps_at));
    if (!wrapped) return std::nullopt;
    step = static_cast<double>(*wrapped);
  }
  return step * counter.scale.value_or(1);
}

bool is_stuck(const CounterRow& counter, const CounterSampleRow& sample) {
  const auto range = range_of(counter.sticks_at);
  return range && sample.value == *range - 1;
}

bool counts_pause_time(const CounterRow& counter) {
  return contains_any(counter.meaning, "pause_us pause_duration_us");
}

CounterSeries::CounterSeries(const CounterRow& counter, std::span<const CounterSampleRow> samples) {
  // A gap inside a phase loses only detail; without either edge there is no count.
  if (samples.size() < 2 || !has_value(samples.front()) || !has_value(samples.back()))
    fault_ = Fault::unread;
  else if (is_stuck(counter, samples.back()))
    fault_ = Fault::stuck;
  else if (counter.gauge.value_or(false))
    add_levels(samples);
  else
    add_growth(counter, samples);
}

void CounterSeries::add_levels(std::span<const CounterSampleRow> samples) {
  for (const CounterSampleRow& sample : samples) {
    if (!has_value(sample)) continue;
    const double level = static_cast<double>(*sample.value) + sample.fraction.value_or(0);
    points_.push_back({static_cast<double>(sample.time_ns), level});
    count_ = std::max(count_, level);
  }
}

void CounterSeries::add_growth(const CounterRow& counter,
                               std::span<const CounterSampleRow> samples) {
  const CounterSampleRow* previous = &samples.front();
  for (const CounterSampleRow& sample : samples) {
    if (!has_value(sample)) continue;
    const auto step = growth_between(counter, *previous, sample);
    if (!step) {
      fault_ = Fault::reset;
      return;
    }
    has_wrapped_ |= sample.value < previous->value;
    count_ += *step;
    points_.push_back({static_cast<double>(sample.time_ns), count_});
    previous = &sample;
  }
  spread_steps(static_cast<double>(counter.refresh_ns.value_or(0)));
}

/// A count that is refreshed once a second rises in steps, each of which took that second.
void CounterSeries::spread_steps(double refresh_ns) {
  for (std::size_t i = 2; i < points_.size(); ++i) {
    const double began = points_[i].x - refresh_ns;
    const double level = points_[i - 1].y;
    if (points_[i].y == level) continue;
    std::size_t first = i - 1;
    while (first > 0 && points_[first - 1].y == level) --first;
    for (std::size_t k = first + 1; k < i; ++k)
      points_[k].x = std::min(points_[k].x, std::max(began, points_[first].x));
  }
}

void CounterSeries::doubt_wraps() {
  if (has_wrapped_) fault_ = Fault::reset;
}

double CounterSeries::at(double time_ns) const {
  const auto after = std::ranges::upper_bound(points_, time_ns, {}, &Point::x);
  if (after == points_.begin()) return after->y;
  const Point& before = *std::prev(after);
  if (after == points_.end()) return before.y;
  return std::lerp(before.y, after->y, (time_ns - before.x) / (after->x - before.x));
}

double CounterSeries::longest_rise_s(double rate) const {
  double longest = 0;
  for (std::size_t first = 0, last = 1; last < points_.size(); ++last) {
    const double time = (points_[last].x - points_[first].x) * 1e-9;
    if (points_[last].y - points_[first].y < rate * time)
      first = last;
    else
      longest = std::max(longest, time);
  }
  return longest;
}

double CounterSeries::highest_between(double from_ns, double to_ns) const {
  double highest = at((from_ns + to_ns) / 2);
  for (auto point = std::ranges::lower_bound(points_, from_ns, {}, &Point::x);
       point != points_.end() && point->x < to_ns; ++point)
    highest = std::max(highest, point->y);
  return highest;
}

}  // namespace crosstalk
