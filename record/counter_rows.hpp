#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "record/table.hpp"

namespace crosstalk {

/// In two parts, because a double would round a 64-bit count.
struct CounterValue {
  std::int64_t whole = 0;
  double fraction = 0;

  bool operator==(const CounterValue&) const = default;
};

/// One counter of one NIC, of a whole host where `nic` is empty, or of a switch's port. Several
/// may share a place and a meaning, and then they add up.
struct CounterRow {
  std::string host;  ///< or the switch
  std::string nic;   ///< or the switch's port
  std::string meaning;
  std::string source;  ///< where it is read, and its name there
  std::string units;
  std::optional<std::string> absent_because;
  std::optional<std::int32_t> rdma_port;  ///< as in /ranks
  std::optional<std::int32_t> priority;
  std::optional<std::int32_t> scale;       ///< `units` in one count
  std::optional<std::int32_t> wraps_at;    ///< its width, where it overflows to zero
  std::optional<std::int32_t> sticks_at;   ///< its width, where it stops at all ones
  std::optional<std::int64_t> refresh_ns;  ///< how stale a value may be
  std::optional<bool> on_switch;
  std::optional<bool> gauge;  ///< a level, such as a queue's depth, and not a running count

  static constexpr std::string_view table = "counters";
  static auto columns() {
    return column_list(
        column("host", &CounterRow::host), column("nic", &CounterRow::nic),
        column("meaning", &CounterRow::meaning), column("source", &CounterRow::source),
        column("units", &CounterRow::units), column("absent_because", &CounterRow::absent_because),
        column("rdma_port", &CounterRow::rdma_port), column("priority", &CounterRow::priority),
        column("scale", &CounterRow::scale), column("wraps_at", &CounterRow::wraps_at, "bits"),
        column("sticks_at", &CounterRow::sticks_at, "bits"),
        column("refresh_ns", &CounterRow::refresh_ns, "ns"),
        column("on_switch", &CounterRow::on_switch, "flag"),
        column("gauge", &CounterRow::gauge, "flag"));
  }
};

/// Of a run of equal readings, only the first and the last are kept, except for a run's counts of
/// bytes.
struct CounterSampleRow {
  std::int32_t phase = 0;
  std::int32_t counter = 0;
  std::int64_t time_ns = 0;
  std::optional<std::int64_t> value;  ///< as read: not scaled, and not a difference
  std::optional<double> fraction;     ///< the rest of a switch's value that is not whole

  void set(const std::optional<CounterValue>& read) {
    if (read) value = read->whole;
    if (read && read->fraction != 0) fraction = read->fraction;
  }

  static constexpr std::string_view table = "counter_samples";
  static auto columns() {
    return column_list(
        column("phase", &CounterSampleRow::phase, "row of /phases"),
        column("counter", &CounterSampleRow::counter, "row of /counters"),
        column("time_ns", &CounterSampleRow::time_ns, "ns"),
        column("value", &CounterSampleRow::value, "/counters/scale of /counters/units"),
        column("fraction", &CounterSampleRow::fraction, "as value"));
  }
};

}  // namespace crosstalk
