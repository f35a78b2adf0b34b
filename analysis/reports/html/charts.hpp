#pragma once

#include <string>
#include <vector>

#include "analysis/stats/sweeps.hpp"

// Each gives an SVG element. Those for a job need it to have at least one counted iteration.
namespace crosstalk {

struct Curve {
  std::string name;
  const Distribution* distribution = nullptr;  ///< null keeps its style from the next curve
};

inline Curve curve_of(std::string name, const std::optional<PhaseSummary>& phases) {
  return {std::move(name), phases && phases->has_distribution() ? &phases->distribution : nullptr};
}
inline bool has_times(const Curve& curve) { return curve.distribution != nullptr; }

/// Bandwidth against size, with a line for each sweep.
std::string sweep_chart(const std::string& title, const std::vector<Sweep>& sweeps);
std::string cdf_chart(const std::string& title, const std::vector<Curve>& curves);
/// The gain in each trial, with that over all and the one that the plan expects.
std::string gain_chart(const std::string& title, const JobSummary& job);

/// Iteration times over time, and the job's counters beneath on the same axis.
std::string timeline_chart(const std::string& title, const JobSummary& job);
/// A row for each stage and dimension, with a bar for each call or stretch of compute.
std::string step_chart(const std::string& title, const StepTimeline& timeline);
/// The least that each NIC sent to each other one. `nics` has an entry for each rank.
std::string pair_heat_map(const std::string& title, const std::vector<std::string>& nics,
                          const std::vector<PairRow>& pairs);

/// Each rank's mean transfer time in each phase.
std::string rank_heat_map(const std::string& title, const JobSummary& job);

}  // namespace crosstalk
