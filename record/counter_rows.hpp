#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "record/table.hpp"

namespace crosstalk {

/// One counter of one NIC, or of a whole host where `nic` is empty.
struct CounterRow {
  std::string host;
  std::string nic;
  std::string meaning;
  std::string source;
  std::string units;
  std::optional<std::string> absent_because;

  static constexpr std::string_view table = "counters";
  static auto columns() {
    return std::tuple(column("host", &CounterRow::host), column("nic", &CounterRow::nic),
                      column("meaning", &CounterRow::meaning),
                      column("source", &CounterRow::source), column("units", &CounterRow::units),
                      column("absent_because", &CounterRow::absent_because));
  }
};

struct CounterSampleRow {
  std::int32_t phase = 0;
  std::int32_t counter = 0;
  std::int64_t time_ns = 0;
  std::optional<std::int64_t> value;  ///< as read, not a difference

  static constexpr std::string_view table = "counter_samples";
  static auto columns() {
    return std::tuple(column("phase", &CounterSampleRow::phase, "row of /phases"),
                      column("counter", &CounterSampleRow::counter, "row of /counters"),
                      column("time_ns", &CounterSampleRow::time_ns, "ns"),
                      column("value", &CounterSampleRow::value, "as /counters/units"));
  }
};

}  // namespace crosstalk
