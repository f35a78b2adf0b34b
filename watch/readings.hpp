#pragma once

#include <vector>

#include "record/counter_rows.hpp"

namespace crosstalk {

/// Neighbouring rows of /counters, read at one instant.
struct Readings {
  int first_row = 0;
  std::int64_t time_ns = 0;
  std::vector<std::optional<CounterValue>> values;

  void serialize(auto& archive) { archive(first_row, time_ns, values); }
};

}  // namespace crosstalk
