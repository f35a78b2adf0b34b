#include "bench/engine/sample_log.hpp"

#include <algorithm>
#include <ranges>

namespace crosstalk {

void SampleLog::prepare(std::int64_t samples) {
  std::fill_n(samples_, std::min(samples, capacity_), Sample{});
}

std::int64_t SampleLog::first_starting_from(Time time) const {
  const auto iterations = std::views::iota(oldest_, kept_end_ + 1);
  return *std::ranges::lower_bound(iterations, time, {},
                                   [&](std::int64_t each) { return start_of(each); });
}

}  // namespace crosstalk
