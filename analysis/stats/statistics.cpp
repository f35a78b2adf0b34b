#include "analysis/stats/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace crosstalk {

Estimate paired_ratio(std::span<const double> top, std::span<const double> bottom) {
  const double ratio = mean_of(top) / mean_of(bottom);
  if (top.size() < 3) return {ratio};
  const auto trials = static_cast<double>(top.size());
  double squares = 0;
  for (std::size_t k = 0; k < top.size(); ++k) squares += std::pow(top[k] - ratio * bottom[k], 2);
  const double relative_error = std::sqrt(squares / (trials - 1) / trials) / mean_of(top);
  const double reach =
      std::exp(quantile(boost::math::students_t(trials - 1), 0.975) * relative_error);
  return {ratio, Interval{ratio / reach, ratio * reach}};
}

std::optional<Interval> interval_of_mean(std::span<const double> trials) {
  return paired_ratio(trials, std::vector(trials.size(), 1.0)).ci95;
}

Estimate independent_ratio(std::span<const double> top, std::span<const double> bottom) {
  const double ratio = mean_of(top) / mean_of(bottom);
  if (top.size() < 3 || bottom.size() < 3) return {ratio};
  double variance = 0;
  double spread_of_variance = 0;
  for (const auto values : {top, bottom}) {
    const auto trials = static_cast<double>(values.size());
    const double mean = mean_of(values);
    double squares = 0;
    for (const double value : values) squares += std::pow(value / mean - 1, 2);
    const double part = squares / (trials - 1) / trials;
    variance += part;
    spread_of_variance += part * part / (trials - 1);
  }
  if (!(spread_of_variance > 0)) return {ratio, Interval{ratio, ratio}};
  const boost::math::students_t spread(variance * variance / spread_of_variance);
  const double reach = std::exp(quantile(spread, 0.975) * std::sqrt(variance));
  return {ratio, Interval{ratio / reach, ratio * reach}};
}

Estimate less_one(Estimate ratio) {
  ratio.value -= 1;
  if (ratio.ci95) ratio.ci95 = Interval{ratio.ci95->low - 1, ratio.ci95->high - 1};
  return ratio;
}

double Distribution::share_up_to(std::int64_t ns) const {
  double share = 0;
  for (const auto times : trials_)
    share += static_cast<double>(std::ranges::upper_bound(times, ns) - times.begin()) /
             static_cast<double>(times.size());
  return share / static_cast<double>(trials_.size());
}

double Distribution::kolmogorov_smirnov(const Distribution& other) const {
  std::vector<std::pair<std::int64_t, double>> steps;  // a time, and what it adds to the gap
  const auto add_steps = [&](const Distribution& side, double sign) {
    for (const auto times : side.trials_)
      for (const std::int64_t ns : times)
        steps.emplace_back(ns, sign / static_cast<double>(times.size() * side.trials_.size()));
  };
  add_steps(*this, 1);
  add_steps(other, -1);
  std::ranges::sort(steps);
  double gap = 0;
  double widest = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    gap += steps[i].second;
    if (i + 1 == steps.size() || steps[i + 1].first != steps[i].first)
      widest = std::max(widest, std::abs(gap));
  }
  return std::min(widest, 1.0);
}

double Distribution::wasserstein_ns(const Distribution& other) const {
  constexpr int parts = 1000;
  double area = 0;
  for (int part = 0; part < parts; ++part) {
    const double share = (part + 0.5) / parts;
    area += static_cast<double>(std::abs(quantile(share) - other.quantile(share))) / parts;
  }
  return area;
}

std::int64_t Distribution::quantile(double share) const {
  constexpr double rounding = 1e-12;
  std::int64_t low = trials_.front().front();
  std::int64_t high = low;
  for (const auto times : trials_) {
    low = std::min(low, times.front());
    high = std::max(high, times.back());
  }
  while (low < high) {
    const std::int64_t middle = std::midpoint(low, high);
    if (share_up_to(middle) < share - rounding)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

}  // namespace crosstalk
