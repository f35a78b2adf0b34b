#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "bench/ticker.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// Tells the user how the run is going, on standard error.
///
/// Every message is a whole plain line, since a launcher or a batch log is nearly always in
/// between. Lines come ever more slowly in a long phase, and a thread of its own prints them.
class Progress {
 public:
  explicit Progress(const Plan& plan) : plan_(plan), bandwidths_(plan.arms.front().jobs.size()) {}

  void begin_phase(int phase);
  /// Safe to call inside a window.
  void set_bandwidth(int job, double bytes_per_second) { bandwidths_[job] = bytes_per_second; }
  void end_phase();

 private:
  [[nodiscard]] Duration time_left(bool phase_has_ended) const;
  void print(bool phase_has_ended) const;

  const Plan& plan_;
  std::vector<std::atomic<double>> bandwidths_;  ///< 0 until a job has reported
  int phase_ = 0;
  Time run_began_ = now();
  Time phase_began_;
  Duration planned_before_{0};  ///< warm-ups and windows of the finished phases
  Duration planned_in_all_{0};
  std::optional<Ticker> ticker_;
};

}  // namespace crosstalk
