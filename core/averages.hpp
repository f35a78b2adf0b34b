#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

// None of these takes an empty list.
namespace crosstalk {

inline double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The value that sorting would put at `place`.
inline double nth_smallest(std::vector<double> values, std::size_t place) {
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(place));
  return values[place];
}

/// The lower of two, where `share` falls between them.
inline double quantile_of(std::vector<double> values, double share) {
  const auto place = static_cast<std::size_t>(share * static_cast<double>(values.size() - 1));
  return nth_smallest(std::move(values), place);
}

inline double lower_median(std::vector<double> values) {
  return quantile_of(std::move(values), 0.5);
}

inline double upper_quartile(std::vector<double> values) {
  const std::size_t place = values.size() * 3 / 4;
  return nth_smallest(std::move(values), place);
}

}  // namespace crosstalk
