#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/units.hpp"
#include "record/counter_rows.hpp"

namespace crosstalk {

/// Counters that are read at one instant: a NIC's, the kernel's or the switches'.
class CounterSet {
 public:
  using Values = std::vector<std::optional<CounterValue>>;

  CounterSet() = default;
  CounterSet(const CounterSet&) = delete;
  CounterSet& operator=(const CounterSet&) = delete;
  virtual ~CounterSet() = default;

  /// What each value of `read` means. The `host` of a host's own counters is left empty.
  [[nodiscard]] const std::vector<CounterRow>& rows() const { return rows_; }
  /// Never throws: what cannot be read has no value.
  [[nodiscard]] virtual Values read() const = 0;
  /// For a set that costs too much to read more often, whatever the interval.
  [[nodiscard]] virtual Duration shortest_interval() const { return Duration::zero(); }

 protected:
  CounterRow& add_row(CounterRow row) { return rows_.emplace_back(std::move(row)); }

 private:
  std::vector<CounterRow> rows_;
};

/// A NIC as /ranks names it. `name` is its interface, or its RDMA device where it has none.
struct NicPort {
  std::string name;
  std::optional<std::string> rdma_device;
  std::optional<std::int32_t> rdma_port;

  [[nodiscard]] bool has_interface() const { return !name.empty() && name != rdma_device; }
};

inline std::optional<CounterValue> whole_value(std::optional<std::int64_t> count) {
  if (!count || *count < 0) return std::nullopt;
  return CounterValue{*count};
}

}  // namespace crosstalk
