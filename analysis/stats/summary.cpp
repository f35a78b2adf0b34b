#include "analysis/stats/summary.hpp"

#include <set>

#include "analysis/stats/causes/findings.hpp"
#include "core/text.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {
namespace {

void complete_summary(PhaseSummary& summary, const JobRow& job, std::optional<double> expected,
                      bool has_size) {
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
  // A step has many sizes, and its transfer holds its compute.
  if (has_size && figures.mean_transfer > 0 && !job.step_ideal_ns) {
    figures.algorithm_bandwidth = static_cast<double>(job.size) / figures.mean_transfer;
    if (job.bus_factor) figures.bus_bandwidth = *figures.algorithm_bandwidth * *job.bus_factor;
  }
  const double ideal_s = seconds(Duration(job.step_ideal_ns.value_or(0)));
  figures.exposed = std::max(figures.mean_transfer - ideal_s, 0.0);
  if (job.roofline_s > 0)
    figures.jct_ratio = figures.mean / (seconds(Duration(job.compute_ns)) + *job.roofline_s);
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

/// Another tool's runs are not in pairs, and there may be more of one kind.
std::optional<Estimate> imported_slowdown(const JobSummary& job) {
  if (!job.alone || !job.together || !job.alone->figures || !job.together->figures)
    return std::nullopt;
  return independent_ratio(job.together->trial_means, job.alone->trial_means);
}

void add_gain(JobSummary& job, const ArmSummary& arm, const ArmSummary& baseline) {
  const auto base = std::ranges::find_if(baseline.jobs, [&](const JobSummary& other) {
    return other.row->name == job.row->name && other.row->work == job.row->work;
  });
  if (base == baseline.jobs.end() || hides_wiring(*base->row, *job.row)) return;
  if (base->row->paths != job.row->paths && (arm.steering_failed() || baseline.steering_failed()))
    return;
  const bool has_together = baseline.jobs.size() > 1 || job.row->background;
  const auto& before = has_together ? base->together : base->alone;
  const auto& after = has_together ? job.together : job.alone;
  const auto ratio = ratio_of(before, after);
  if (!ratio) return;
  job.gain = less_one(*ratio);
  if (before->expected && after->expected > 0)
    job.expected_gain = *before->expected / *after->expected - 1;
  for (const auto& [number, trial] : after->trials)
    if (before->trials.contains(number) && before->trials.at(number)->mean_s > 0 &&
        trial->mean_s > 0)
      job.trial_gains.push_back(
          {number + 1.0, before->trials.at(number)->mean_s / trial->mean_s - 1});
}

void add_shares(ArmSummary& arm) {
  double total = 0;
  for (const JobSummary& job : arm.jobs) {
    if (job.traffic == nullptr || !job.together || !job.together->figures) return;
    total += job.traffic->nic_bytes / job.together->figures->mean;
  }
  for (JobSummary& job : arm.jobs)
    if (total > 0) job.share = job.traffic->nic_bytes / job.together->figures->mean / total;
}

std::optional<GpuUse> measured_gpu_use(const ArmSummary& arm) {
  std::vector<GpuTimes> jobs;
  for (const JobSummary& job : arm.jobs) {
    if (job.row->background) continue;
    if (!job.slowdown) return std::nullopt;
    jobs.push_back({static_cast<double>(job.row->gpus.value_or(std::ssize(*job.ranks))),
                    seconds(Duration(job.row->compute_ns)) +
                        seconds(Duration(job.row->step_compute_ns.value_or(0))),
                    job.alone->figures->mean, job.together->figures->mean});
  }
  return jobs.empty() ? std::nullopt : std::optional(gpu_use_of(jobs));
}

/// A check that found something outweighs any number that could not look.
void judge_steering(Summary& summary) {
  std::map<std::pair<int, std::string>, std::map<int, const PhaseRow*>> trials;
  for (const PhaseRow& phase : summary.run.phases)
    if (phase.steering) trials[{phase.arm, *phase.steering}][phase.trial] = &phase;
  for (int arm = 0; arm < std::ssize(summary.arms); ++arm) {
    const auto& held = trials[{arm, "held"}];
    const auto& failed = trials[{arm, "failed"}];
    const auto& most = held.size() > failed.size() ? held
                       : !failed.empty()           ? failed
                                                   : trials[{arm, "unchecked"}];
    if (!most.empty()) summary.arms[arm].steering = most.begin()->second;
  }
}

std::optional<UplinkBalance> mean_balance(const PhaseSummary& phases,
                                          const std::map<int, UplinkBalance>& by_phase) {
  std::vector<double> ratios;
  std::vector<double> indices;
  for (const auto& [number, trial] : phases.trials)
    if (const auto found = by_phase.find(trial->window.phase); found != by_phase.end()) {
      ratios.push_back(found->second.max_mean_ratio);
      indices.push_back(found->second.jain_index);
    }
  if (ratios.empty()) return std::nullopt;
  return UplinkBalance{mean_of(ratios), mean_of(indices)};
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
  const bool has_size = knows_size(run.header);
  const auto balances = uplink_balances(run);
  for (JobSummary& job : jobs) {
    if (job.alone) job.alone->balance = mean_balance(*job.alone, balances);
    if (job.together) job.together->balance = mean_balance(*job.together, balances);
    if (job.alone) complete_summary(*job.alone, *job.row, job.row->expected_alone_s, has_size);
    if (job.together)
      complete_summary(*job.together, *job.row, job.row->expected_together_s, has_size);
    job.slowdown = run.is_imported() ? imported_slowdown(job) : ratio_of(job.together, job.alone);
    if (job.slowdown && job.alone->figures->p99 > 0 && job.together->figures->p99)
      job.slowdown_p99 = *job.together->figures->p99 / *job.alone->figures->p99;
  }
  return jobs;
}

std::vector<std::string> what_varied(const Measurements& run) {
  const RecordHeader& header = run.header;
  const auto any_job = [&](auto test) { return std::ranges::any_of(header.jobs, test); };
  std::vector<std::string> varied;
  if (run.is_imported()) return varied;
  if (any_job([](const JobRow& job) { return job.paths != name_of(Paths::native); }))
    varied.emplace_back("flow entropy");
  if (header.jobs.size() > header.arms.size()) varied.emplace_back("start offsets");
  if (any_job([](const JobRow& job) { return job.jitter_ns > 0; }))
    varied.emplace_back("compute jitter");
  if (header.jobs.size() > 1) varied.emplace_back("phase order");
  return varied;
}

}  // namespace

bool hides_wiring(const JobRow& one, const JobRow& other, bool fabrics_differ) {
  const auto hides = [](const JobRow& job) {
    return job.host_copy_limited.value_or(false) || job.forwarding_skipped.value_or(false);
  };
  return (fabrics_differ || one.routing != other.routing) && (hides(one) || hides(other));
}

Summary summarize(const Measurements& run) {
  Summary summary{.run = run, .varied = what_varied(run)};
  for (const ArmRow& arm : run.header.arms) summary.arms.push_back({arm.name});
  std::set<std::string> transports;
  for (JobSummary& job : summarize_jobs(run)) {
    transports.insert(job.row->transport);
    summary.arms[job.row->arm].jobs.push_back(std::move(job));
  }
  judge_steering(summary);
  for (ArmSummary& arm : summary.arms) {
    add_shares(arm);
    arm.gpu_use = measured_gpu_use(arm);
    for (JobSummary& job : arm.jobs)
      if (&arm != summary.arms.data()) add_gain(job, arm, summary.arms.front());
  }
  summary.transport = join({transports.begin(), transports.end()}, ",");
  summary.findings = find_caveats(summary);
  return summary;
}

}  // namespace crosstalk
