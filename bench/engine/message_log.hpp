#pragma once

#include <span>
#include <vector>

#include "bench/time.hpp"
#include "patterns/schedule.hpp"

namespace crosstalk {

/// When each message was posted or had arrived, or each marked step had ended, until it is full.
class MessageLog {
 public:
  struct Entry {
    std::int64_t iteration = 0;
    StepId step = 0;
    Time time;
  };

  explicit MessageLog(std::size_t capacity = std::size_t{1} << 20) : entries_(capacity) {}

  void add(std::int64_t iteration, StepId step) {
    if (used_ < entries_.size()) entries_[used_++] = {iteration, step, now()};
  }
  [[nodiscard]] std::span<const Entry> entries() const { return std::span(entries_).first(used_); }

 private:
  std::vector<Entry> entries_;
  std::size_t used_ = 0;
};

}  // namespace crosstalk
