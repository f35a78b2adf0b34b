#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/host/ticker.hpp"
#include "bench/run/drop_alarm.hpp"
#include "plan/plan.hpp"
#include "record/detail_rows.hpp"

namespace crosstalk {

/// Tells the user how the run is going, on standard error.
///
/// Every message is a whole plain line, since a launcher or a batch log is nearly always in
/// between. Lines come ever more slowly in a long phase, and a thread of its own prints them.
class Progress {
 public:
  /// A resumed run has a `first_phase` above 0.
  Progress(const Plan& plan, int first_phase);

  void begin_phase(int phase);
  /// Safe to call inside a window.
  void set_bandwidth(int job, double bytes_per_second) { bandwidths_[job] = bytes_per_second; }
  /// Once the jobs have given their last word: says whose bandwidth has dropped and stays down.
  std::vector<EventRow> find_drops(std::int64_t time_ns);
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
  std::map<std::pair<int, bool>, DropAlarm> alarms_;  ///< by row of the job, and whether alone
  std::optional<Ticker> ticker_;
};

}  // namespace crosstalk
