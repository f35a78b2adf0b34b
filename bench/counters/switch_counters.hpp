#pragma once

#include <map>

#include "bench/counters/counter_set.hpp"
#include "core/units.hpp"

namespace crosstalk {

/// What an operator's own command prints about the switches. The series are those of its first
/// run, which is refused if it fails or prints none.
class SwitchCounters : public CounterSet {
 public:
  SwitchCounters(std::string command, Duration interval);

  [[nodiscard]] Values read() const override;

 private:
  std::string command_;
  Duration time_limit_;
  std::map<std::string, std::size_t> row_of_source_;
  mutable bool has_warned_ = false;
  mutable bool has_met_new_series_ = false;
};

}  // namespace crosstalk
