#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/stats/measurements.hpp"
#include "analysis/stats/statistics.hpp"
#include "analysis/stats/uplink_balance.hpp"
#include "core/finding.hpp"
#include "model/gpu_use.hpp"

namespace crosstalk {

/// A job's iteration times, in seconds, and its bandwidths, in bytes a second.
struct Figures {
  double mean = 0;
  std::optional<double> p50;  ///< absent where only averages are known
  std::optional<double> p99;
  double mean_transfer = 0;
  std::optional<double> algorithm_bandwidth;
  std::optional<double> bus_bandwidth;
  double exposed = 0;  ///< what communication adds to the compute and a pipeline's bubbles
  std::optional<double> jct_ratio;  ///< the mean, over the least that the link rate allows
};

/// One job's `alone` or `together` phases in one arm.
struct PhaseSummary {
  std::map<int, const JobTrial*> trials;  ///< by trial number
  std::int64_t iterations = 0;
  bool starved = false;
  /// Absent when no iteration counted, or the job was starved: its times are then lower bounds.
  std::optional<Figures> figures;
  std::optional<double> expected;  ///< the mean that the plan predicted
  std::vector<double> trial_means;
  Distribution distribution;
  std::map<std::string, CounterTotal> counters;
  double counter_s = 0;
  std::optional<UplinkBalance> balance;  ///< the mean over trials, of all the jobs that ran

  [[nodiscard]] bool has_distribution() const { return figures && figures->p50; }
  [[nodiscard]] bool p99_is_rough() const { return iterations < 100 && (!figures || figures->p99); }
};

struct JobSummary {
  const JobRow* row = nullptr;
  const std::vector<int>* ranks = nullptr;
  const JobTraffic* traffic = nullptr;  ///< null where its flows are not known
  std::optional<PhaseSummary> alone;
  std::optional<PhaseSummary> together;
  std::optional<Estimate> slowdown;
  std::optional<Estimate> gain;
  std::optional<double> slowdown_p99;   ///< p99 together over p99 alone
  std::optional<double> expected_gain;  ///< from the plan's expected times
  std::vector<Point> trial_gains;       ///< the trial's number, and the gain in it
  std::optional<double> share;  ///< of the bytes a second that all jobs put through NICs together

  /// Calls `visit(kind, summary)` for each kind of phase that the job has.
  template <class Visit>
  void for_each_kind(Visit visit) const {
    if (alone) visit("alone", *alone);
    if (together) visit("together", *together);
  }
};

struct ArmSummary {
  std::string name;
  std::vector<JobSummary> jobs;
  std::optional<GpuUse> gpu_use;  ///< of the measured jobs, where they ran together
  /// The most usual verdict on its steering, and a phase that has it.
  const PhaseRow* steering = nullptr;

  [[nodiscard]] bool steering_failed() const {
    return steering != nullptr && steering->steering == "failed";
  }
};

/// What every form of the report shows. It points into the measurements.
struct Summary {
  const Measurements& run;
  std::vector<ArmSummary> arms;
  std::string transport;            ///< with commas, where jobs differ
  std::vector<std::string> varied;  ///< what is randomised in each trial
  std::vector<Finding> findings;
};

/// Whether the two differ in wiring, and either is limited by its copies inside hosts or skips
/// those that change rails. The ratio of their times would then not be the wiring's.
bool hides_wiring(const JobRow& one, const JobRow& other, bool fabrics_differ = false);

Summary summarize(const Measurements& run);

}  // namespace crosstalk
