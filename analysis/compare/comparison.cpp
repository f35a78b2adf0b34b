#include "analysis/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/reports/summary_text.hpp"
#include "analysis/stats/recorded_fabric.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// The job that does the same work: under the same names, or else the only one that does.
const JobSummary* counterpart(const Summary& run, const ArmSummary& arm, const JobSummary& job) {
  std::vector<const JobSummary*> alike;
  for (const ArmSummary& other_arm : run.arms)
    for (const JobSummary& other : other_arm.jobs) {
      if (other.row->work != job.row->work) continue;
      if (other_arm.name == arm.name && other.row->name == job.row->name) return &other;
      alike.push_back(&other);
    }
  return alike.size() == 1 ? alike.front() : nullptr;
}

ComparedJob::Entry entry_for(const Summary& run, const JobSummary* job, std::string_view kind,
                             const Summary& first_run, const JobSummary& first_job,
                             const PhaseSummary& first) {
  if (job == nullptr) return {};
  const auto& phases = kind == "alone" ? job->alone : job->together;
  if (!phases || !phases->figures) return {};
  if (job == &first_job || !first.figures) return {&*phases};
  const bool wiring_differs = run.run.header.fact("fabric") != first_run.run.header.fact("fabric");
  if (hides_wiring(*first_job.row, *job->row, wiring_differs))
    return {&*phases, std::nullopt, true};
  return {&*phases, less_one(independent_ratio(phases->trial_means, first.trial_means))};
}

std::vector<ComparedJob> pair_jobs(const std::vector<ComparedRun>& runs) {
  const Summary& first = *runs.front().summary;
  std::vector<ComparedJob> jobs;
  for (const ArmSummary& arm : first.arms)
    for (const JobSummary& job : arm.jobs)
      job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
        ComparedJob compared{arm.name, job.row->name, std::string(kind), job.row->name};
        if (job.together) compared.label += ' ' + compared.kind;
        if (first.arms.size() > 1) compared.label += " with " + arm.name;
        for (const ComparedRun& run : runs)
          compared.entries.push_back(entry_for(*run.summary, counterpart(*run.summary, arm, job),
                                               kind, first, job, phases));
        jobs.push_back(std::move(compared));
      });
  return jobs;
}

void add_costs(std::vector<ComparedRun>& runs, const PartValues& prices) {
  for (ComparedRun& run : runs)
    located(run.name, [&] {
      std::optional<Fabric> fabric;
      try {
        fabric = recorded_fabric(run.summary->run.header);
      } catch (const InputError&) {
        if (!prices.empty()) throw;  // the times can be compared without it
      }
      if (!fabric && !prices.empty())
        throw InputError("it was run without --fabric, so --prices has nothing to price");
      if (fabric) run.parts = count_parts(*fabric);
      if (!prices.empty()) run.cost = total_of(*run.parts, prices);
    });
}

/// A run's own warnings hold here too.
void add_caveats(Comparison& comparison) {
  for (const ComparedRun& run : comparison.runs)
    for (Finding finding : run.summary->findings) {
      if (finding.severity == Severity::info && finding.code != codes::few_trials) continue;
      finding.summary = run.name + ": " + finding.summary;
      comparison.findings.push_back(std::move(finding));
    }
}

void judge(Comparison& comparison, const ComparedJob& job, std::size_t run,
           std::optional<double> limit) {
  const std::string& name = comparison.runs[run].name;
  const ComparedJob::Entry& entry = job.entries[run];
  const auto add = [&](FindingCode code, Severity severity, std::string summary,
                       const char* advice) {
    Finding finding{code,
                    severity,
                    {Subject::other(name), Subject::of_job(job.job)},
                    std::move(summary),
                    advice};
    if (entry.change) finding.evidence["change"] = entry.change->value;
    comparison.findings.push_back(std::move(finding));
  };
  if (!entry.change)
    return add(
        codes::not_compared, limit ? Severity::error : Severity::warning,
        fmt::format("{} is not compared in {}: {}.", job.label, name,
                    entry.is_host_limited
                        ? "its copies inside hosts limit it or are skipped, which hides the wiring"
                    : entry.phases != nullptr ? "the first run has no times for it"
                                              : "it has no times for the same work"),
        entry.is_host_limited ? ""
                              : "Run the same scenario on as many ranks, with the same sizes; if "
                                "in_host differs, --set it to copy or skip for both.");
  if (!limit) return;
  const Estimate& change = *entry.change;
  if (change.value > *limit)
    add(codes::regression, Severity::error,
        fmt::format("{} takes {} in {}, against {} in {}: {}, past the limit of {}.", job.label,
                    format_seconds(entry.phases->figures->mean), name,
                    format_seconds(job.entries.front().phases->figures->mean),
                    comparison.runs.front().name, format_estimate(change, signed_percent),
                    signed_percent(*limit)),
        "Check what else differs between the runs, and run `crosstalk accept` to find a slow link "
        "or host.");
  else if (!change.ci95 || change.ci95->high > *limit)
    add(codes::gate_uncertain, Severity::warning,
        fmt::format("{} changes by {} in {}, within the limit of {}, but the trials do not rule "
                    "out that it is past it.",
                    job.label, format_estimate(change, signed_percent), name,
                    signed_percent(*limit)),
        "Run more trials: --set trials=20");
}

}  // namespace

Comparison compare_runs(std::vector<ComparedRun> runs, const PartValues& prices,
                        std::optional<double> max_regression) {
  add_costs(runs, prices);
  Comparison comparison{runs, pair_jobs(runs), find_differences(runs)};
  std::vector<const RecordHeader*> headers;
  headers.reserve(runs.size());
  for (const ComparedRun& run : runs) headers.push_back(&run.summary->run.header);
  comparison.history = link_history(headers);
  if (comparison.jobs.empty() && (max_regression || !comparison.history))
    throw InputError("{} has no finished phase to compare with", runs.front().name);
  for (std::size_t run = 1; run < runs.size(); ++run)
    for (const ComparedJob& job : comparison.jobs) judge(comparison, job, run, max_regression);
  add_caveats(comparison);
  std::ranges::stable_sort(comparison.findings, {}, &Finding::severity);
  return comparison;
}

}  // namespace crosstalk
