#pragma once

#include <string_view>

#include "bench/counters/counter_set.hpp"

namespace crosstalk {

/// One counter of one port. Its row's `source` tells it from every other.
struct SwitchSeries {
  CounterRow row;
  std::optional<CounterValue> value;
};

/// CSV or Prometheus text, told apart by content. There is at least one series.
std::vector<SwitchSeries> parse_switch_text(std::string_view text);

}  // namespace crosstalk
