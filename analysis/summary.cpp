#include "analysis/summary.hpp"

#include <set>

#include "analysis/findings.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

void complete_summary(PhaseSummary& summary, const JobRow& job, std::optional<double> expected) {
  summary.expected = expected;
  std::vector<double>& means = summary.trial_means;
  bool has_times = false;
  std::vector<double> transfer_means;
  for (const auto& [number, trial] : summary.trials) {
    summary.starved |= trial->window.starved;
    summary.counter_s += trial->counter_s;
    for (const auto& [meaning, part] : trial->counters) summary.counters[meaning].add(part);
    if (!trial->has_mean()) continue;
    if (trial->sorted_ns.empty()) {
      summary.iterations += std::clamp<std::int64_t>(trial->window.iterations, 0, INT32_MAX);
    } else {
      summary.iterations += std::ssize(trial->sorted_ns);
      summary.distribution.add_trial(trial->sorted_ns);
      has_times = true;
    }
    means.push_back(trial->mean_s);
    transfer_means.push_back(trial->mean_transfer_s);
  }
  if (summary.starved || means.empty()) return;
  Figures figures{.mean = mean_of(means), .mean_transfer = mean_of(transfer_means)};
  if (has_times) {
    figures.p50 = static_cast<double>(summary.distribution.quantile(0.5)) * 1e-9;
    figures.p99 = static_cast<double>(summary.distribution.quantile(0.99)) * 1e-9;
  }
  if (figures.mean_transfer > 0) {
    figures.algorithm_bandwidth = static_cast<double>(job.size) / figures.mean_transfer;
    if (job.bus_factor) figures.bus_bandwidth = *figures.algorithm_bandwidth * *job.bus_factor;
  }
  summary.figures = figures;
}

/// Over the trials that have both, which in a run cut short need not be all.
std::optional<Estimate> ratio_of(const std::optional<PhaseSummary>& top,
                                 const std::optional<PhaseSummary>& bottom) {
  if (!top || !bottom || !top->figures || !bottom->figures) return std::nullopt;
  std::vector<double> tops;
  std::vector<double> bottoms;
  for (const auto& [number, trial] : top->trials) {
    const auto partner = bottom->trials.find(number);
    if (partner == bottom->trials.end() || trial->mean_s <= 0 || partner->second->mean_s <= 0)
      continue;
    tops.push_back(trial->mean_s);
    bottoms.push_back(partner->second->mean_s);
  }
  if (tops.empty()) return std::nullopt;
  return paired_ratio(tops, bottoms);
}

std::optional<Estimate> gain_of(const JobSummary& job, const ArmSummary& baseline) {
  const auto base = std::ranges::find_if(baseline.jobs, [&](const JobSummary& other) {
    return other.row->name == job.row->name && other.row->work == job.row->work;
  });
  if (base == baseline.jobs.end() || hides_wiring(*base->row, *job.row)) return std::nullopt;
  const bool has_together = baseline.jobs.size() > 1 || job.row->background;
  const auto gain =
      has_together ? ratio_of(base->together, job.together) : ratio_of(base->alone, job.alone);
  if (!gain) return std::nullopt;
  return less_one(*gain);
}

std::vector<JobSummary> summarize_jobs(const Measurements& run) {
  std::vector<JobSummary> jobs;
  jobs.reserve(run.header.jobs.size());
  for (std::size_t job = 0; job < run.header.jobs.size(); ++job)
    jobs.push_back({&run.header.jobs[job], &run.job_ranks[job]});
  for (const auto& [job, traffic] : run.traffic) jobs[job].traffic = &traffic;
  for (std::size_t phase = 0; phase < run.phases.size(); ++phase)
    for (const auto& [job, trial] : run.trials[phase]) {
      auto& summary = run.phases[phase].job ? jobs[job].alone : jobs[job].together;
      if (!summary) summary = PhaseSummary{};
      summary->trials[run.phases[phase].trial] = &trial;
    }
  for (JobSummary& job : jobs) {
    if (job.alone) complete_summary(*job.alone, *job.row, job.row->expected_alone_s);
    if (job.together) complete_summary(*job.together, *job.row, job.row->expected_together_s);
    job.slowdown = ratio_of(job.together, job.alone);
  }
  return jobs;
}

std::vector<std::string> what_varied(const Measurements& run) {
  const RecordHeader& header = run.header;
  const auto any_job = [&](auto test) { return std::ranges::any_of(header.jobs, test); };
  std::vector<std::string> varied;
  if (run.is_imported()) return varied;
  if (any_job([](const JobRow& job) { return job.paths == "hash"; }))
    varied.emplace_back("flow entropy");
  if (header.jobs.size() > header.arms.size()) varied.emplace_back("start offsets");
  if (any_job([](const JobRow& job) { return job.jitter_ns > 0; }))
    varied.emplace_back("compute jitter");
  if (header.jobs.size() > 1) varied.emplace_back("phase order");
  return varied;
}

}  // namespace

bool hides_wiring(const JobRow& one, const JobRow& other, bool fabrics_differ) {
  return (fabrics_differ || one.routing != other.routing) &&
         (one.host_copy_limited.value_or(false) || other.host_copy_limited.value_or(false));
}

Summary summarize(const Measurements& run) {
  Summary summary{.run = run, .varied = what_varied(run)};
  for (const ArmRow& arm : run.header.arms) summary.arms.push_back({arm.name});
  std::set<std::string> transports;
  for (JobSummary& job : summarize_jobs(run)) {
    transports.insert(job.row->transport);
    summary.arms[job.row->arm].jobs.push_back(std::move(job));
  }
  for (std::size_t arm = 1; arm < summary.arms.size(); ++arm)
    for (JobSummary& job : summary.arms[arm].jobs) job.gain = gain_of(job, summary.arms.front());
  summary.transport = join({transports.begin(), transports.end()}, ",");
  summary.findings = find_caveats(summary);
  return summary;
}

}  // namespace crosstalk
