#pragma once

#include "bench/counters/sampler.hpp"
#include "watch/readings.hpp"

namespace crosstalk {

/// Reads counters on a thread of its own, so that a stuck driver or switch stops nothing else.
class ReadingQueue {
 public:
  /// The sets' rows are numbered from `first_row`, and their times count from `origin`.
  ReadingQueue(CounterSets sets, int first_row, Duration interval, Time origin);
  ReadingQueue(const ReadingQueue&) = delete;
  ReadingQueue& operator=(const ReadingQueue&) = delete;
  ~ReadingQueue();

  /// Those since the last call. If it is long in coming, the oldest are lost.
  std::vector<Readings> take();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace crosstalk
