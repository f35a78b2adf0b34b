#include "analysis/stats/causes/model_checks.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/stats/recorded_links.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

constexpr double largest_model_error = 0.25;
/// Shorter times are mostly latency, which the model only assumes.
constexpr double shortest_judged_s = 0.01;

/// A job's time alone on the paths that it took. The plan's is a mean over all hashes, and a few
/// trials may have had more collisions than that. Nothing where its paths are not known.
std::optional<double> expected_on_its_paths(const Summary& summary, const JobSummary& job,
                                            RecordedLinks& links) {
  if (!job.alone || !job.alone->figures || !job.alone->expected) return std::nullopt;
  if (job.row->paths_known == true) return job.alone->expected;
  std::vector<double> times;
  for (const auto& [number, trial] : job.alone->trials) {
    if (!trial->knows_all_paths) return std::nullopt;
    double& time = times.emplace_back(*job.alone->expected);
    for (const auto& [direction, bytes] : trial->link_bytes) {
      const auto rate = links.rate(summary.run.links.name(direction.link()));
      if (!rate) return std::nullopt;
      time =
          std::max(time, seconds(Duration(job.row->compute_ns)) + bytes / rate->bytes_per_second());
    }
  }
  return mean_of(times);
}

/// Adds each such job to `slow`.
std::optional<Finding> find_below_expected(const Summary& summary, std::set<const JobRow*>& slow) {
  RecordedLinks links(summary.run.header);
  std::optional<Finding> worst;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs) {
      const double expected = expected_on_its_paths(summary, job, links).value_or(0);
      if (expected <= shortest_judged_s) continue;
      const double ratio = job.alone->figures->mean / expected;
      if (ratio <= 1 + largest_model_error) continue;
      slow.insert(job.row);
      if (worst && ratio <= worst->evidence.at("over_expected")) continue;
      worst = {codes::below_expected,
               Severity::warning,
               {Subject::of_job(job.row->name)},
               fmt::format("Alone, {} takes {} an iteration, {:.2f} times the {} expected on a "
                           "healthy fabric.",
                           job.row->name, format_seconds(job.alone->figures->mean), ratio,
                           format_seconds(expected)),
               "Run `crosstalk accept` to find a slow or dead link or plane, and `crosstalk "
               "doctor` to check that the hosts can reach line rate.",
               {{"over_expected", ratio}}};
    }
  return worst;
}

/// As a share of the measured time, or 0 where the trials' own spread could account for it.
double model_error(const JobRow& job, const PhaseSummary& phases) {
  if (!phases.figures || !(phases.expected > shortest_judged_s) || phases.figures->mean <= 0)
    return 0;
  const auto noise = interval_of_mean(phases.trial_means);
  const bool may_be_chance = noise ? noise->contains(*phases.expected) : job.paths_known != true;
  return may_be_chance ? 0 : *phases.expected / phases.figures->mean - 1;
}

std::optional<Finding> find_model_mismatch(const Summary& summary,
                                           const std::set<const JobRow*>& slow) {
  std::optional<Finding> worst;
  double largest = largest_model_error;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
        const double error = model_error(*job.row, phases);
        if (std::abs(error) <= largest || slow.contains(job.row)) return;
        largest = std::abs(error);
        worst = {codes::model_mismatch,
                 Severity::info,
                 {Subject::of_job(job.row->name)},
                 fmt::format("The model expects {} for {} {}{}, and {} was measured: {:+.0f}%.",
                             format_seconds(*phases.expected), job.row->name, kind,
                             summary.arms.size() > 1 ? " with " + arm.name : "",
                             format_seconds(phases.figures->mean), 100 * error),
                 error < 0
                     ? "Run `crosstalk accept` to rule out a slow link. If it passes, use the "
                       "measured times: the model has no PFC or congestion control."
                     : "Use the measured times, and do not rely on `plan` for this traffic.",
                 {{"error", error}, {"arm", static_cast<double>(job.row->arm)}}};
      });
  return worst;
}

}  // namespace

std::vector<Finding> compare_with_model(const Summary& summary) {
  std::vector<Finding> findings;
  std::set<const JobRow*> slow;
  if (auto found = find_below_expected(summary, slow)) findings.push_back(std::move(*found));
  if (auto found = find_model_mismatch(summary, slow)) findings.push_back(std::move(*found));
  return findings;
}

}  // namespace crosstalk
