#include "bench/engine/sample_log.hpp"

#include <algorithm>

namespace crosstalk {

void SampleLog::prepare(std::int64_t samples) {
  std::fill_n(samples_, std::min(samples, capacity_), Sample{});
}

std::int64_t SampleLog::first_starting_from(Time time) const {
  std::int64_t low = oldest_;
  std::int64_t high = kept_end_ + 1;
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    if (start_of(middle) < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

}  // namespace crosstalk
