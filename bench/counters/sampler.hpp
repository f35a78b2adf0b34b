#pragma once

#include <vector>

#include "bench/counters/kernel_counters.hpp"
#include "bench/ticker.hpp"

namespace crosstalk {

/// Reads a host's counters when it is made, at every interval on a thread of its own, and when it
/// is stopped.
class Sampler {
 public:
  struct Sample {
    Time time;
    KernelCounters::Values values;
  };

  Sampler(const KernelCounters& counters, Duration interval)
      : counters_(counters), samples_{take()}, ticker_(interval, [this, interval] {
          samples_.push_back(take());
          return interval;
        }) {}

  std::vector<Sample> stop() {
    ticker_.stop();
    samples_.push_back(take());
    return std::move(samples_);
  }

 private:
  [[nodiscard]] Sample take() const { return {now(), counters_.read()}; }

  const KernelCounters& counters_;
  std::vector<Sample> samples_;
  Ticker ticker_;
};

}  // namespace crosstalk
