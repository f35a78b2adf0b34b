#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/stats/measurements.hpp"

namespace crosstalk {

/// In its units, with a wrap undone. Nothing where it was reset, or a reading has no value.
std::optional<double> growth_between(const CounterRow& counter, const CounterSampleRow& before,
                                     const CounterSampleRow& after);
bool is_stuck(const CounterRow& counter, const CounterSampleRow& sample);
/// In microseconds, on a NIC or under the operator's name for it on a switch.
bool counts_pause_time(const CounterRow& counter);

/// One counter's readings in one phase, in its units and with its overflows undone.
class CounterSeries {
 public:
  enum class Fault { none, unread, reset, stuck };

  CounterSeries(const CounterRow& counter, std::span<const CounterSampleRow> samples);

  [[nodiscard]] Fault fault() const { return fault_; }
  /// Call it where another counter of the NIC was reset: a fall is then no sure sign of a wrap.
  void doubt_wraps();

  // These need a series with no fault.
  /// The growth over the phase, or a gauge's highest level.
  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] double seconds() const { return (points_.back().x - points_.front().x) * 1e-9; }
  /// The growth so far, or the level. Hosts sample at different instants, so it is interpolated.
  [[nodiscard]] double at(double time_ns) const;
  /// The longest time for which it kept growing by at least `rate` a second.
  [[nodiscard]] double longest_rise_s(double rate) const;
  [[nodiscard]] double highest_between(double from_ns, double to_ns) const;

 private:
  void add_levels(std::span<const CounterSampleRow> samples);
  void add_growth(const CounterRow& counter, std::span<const CounterSampleRow> samples);
  void spread_steps(double refresh_ns);

  std::vector<Point> points_;
  double count_ = 0;
  Fault fault_ = Fault::none;
  bool has_wrapped_ = false;
};

}  // namespace crosstalk
