#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/averages.hpp"

namespace crosstalk {

struct Interval {
  double low = 0;
  double high = 0;

  [[nodiscard]] bool contains(double value) const { return value >= low && value <= high; }
};

struct Estimate {
  double value = 0;
  std::optional<Interval> ci95;  ///< absent under three trials
};

/// mean(top) over mean(bottom), where entry k of each comes from trial k. The interval is Student's
/// t on the ratio's logarithm, from the pairs' residuals.
Estimate paired_ratio(std::span<const double> top, std::span<const double> bottom);

/// The interval of the trials' own mean, by the same method.
std::optional<Interval> interval_of_mean(std::span<const double> trials);

/// As `paired_ratio`, where the trials of the two have nothing to do with each other. The interval
/// is Welch's t on the ratio's logarithm.
Estimate independent_ratio(std::span<const double> top, std::span<const double> bottom);

/// A ratio as a change, whose zero means none.
Estimate less_one(Estimate ratio);

/// The points of a CDF that reports list.
inline constexpr std::array cdf_shares{0.0, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1.0};

/// Times from several trials, each trial weighing the same however many it has. Pooling would
/// favour the fast trials.
class Distribution {
 public:
  /// The times must be sorted, not empty, and outlive this object.
  void add_trial(std::span<const std::int64_t> sorted_ns) { trials_.push_back(sorted_ns); }

  [[nodiscard]] double share_up_to(std::int64_t ns) const;
  /// The least time that has at least `share` of the weight at or below it.
  [[nodiscard]] std::int64_t quantile(double share) const;
  /// The largest gap between the two CDFs.
  [[nodiscard]] double kolmogorov_smirnov(const Distribution& other) const;
  /// The area between them, from a thousand quantiles.
  [[nodiscard]] double wasserstein_ns(const Distribution& other) const;

 private:
  std::vector<std::span<const std::int64_t>> trials_;
};

}  // namespace crosstalk
