#include "analysis/stats/causes/findings.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/stats/causes/alarms.hpp"
#include "analysis/stats/causes/attribution.hpp"
#include "analysis/stats/causes/counter_doubts.hpp"
#include "analysis/stats/causes/cure_settings.hpp"
#include "analysis/stats/causes/model_checks.hpp"
#include "analysis/stats/causes/path_doubts.hpp"
#include "analysis/stats/causes/stragglers.hpp"
#include "core/checkup.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "plan/transport_options.hpp"
#include "record/notes.hpp"

namespace crosstalk {
namespace {

using Findings = std::vector<Finding>;

/// The names of the jobs that pass `test` in any arm.
template <class Test>
std::vector<std::string> jobs_where(const Summary& summary, Test test) {
  std::vector<std::string> names;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      if (std::ranges::find(names, job.row->name) == names.end() && test(job))
        names.push_back(job.row->name);
  return names;
}

/// The names of the jobs that pass `test` in any phase.
template <class Test>
std::vector<std::string> jobs_with_trial(const Summary& summary, Test test) {
  return jobs_where(summary, [&](const JobSummary& job) {
    bool passes = false;
    job.for_each_kind([&](std::string_view, const PhaseSummary& phases) {
      for (const auto& [number, trial] : phases.trials) passes = passes || test(*trial);
    });
    return passes;
  });
}

/// Adds a finding about some jobs, if there are any. `{}` in its summary stands for their names.
void add_about(Findings& findings, const std::vector<std::string>& jobs, Finding finding) {
  if (jobs.empty()) return;
  finding.summary = fmt::format(fmt::runtime(finding.summary), join(jobs));
  for (const std::string& job : jobs) finding.subjects.push_back(Subject::of_job(job));
  findings.push_back(std::move(finding));
}

void add_notes(const Summary& summary, Findings& findings) {
  for (const NoteRow& note : summary.run.header.notes) findings.push_back(finding_of(note));
}

void check_nics(const Summary& summary, Findings& findings) {
  std::ranges::move(find_counter_doubts(summary.run.doubts), std::back_inserter(findings));
}

void add_causes(const Summary& summary, Findings& findings) {
  for (const Findings& some :
       {find_path_doubts(summary), compare_with_model(summary), find_alarms(summary.run),
        find_stragglers(summary), attribute_slowdowns(summary)})
    findings.insert(findings.end(), some.begin(), some.end());
}

void check_completeness(const Summary& summary, Findings& findings) {
  const Measurements& run = summary.run;
  if (run.complete) return;
  findings.push_back(
      {.code = codes::incomplete_run,
       .severity = Severity::warning,
       .summary = fmt::format("The run did not finish: {} of its {} phases were recorded.",
                              run.phases.size(), run.header.planned_phases),
       .advice = fmt::format("Its phases are in {}; keep that folder beside the record. To finish, "
                             "repeat the command with --resume.",
                             run.parts_folder),
       .evidence = {{"phases", static_cast<double>(run.phases.size())},
                    {"planned_phases", static_cast<double>(run.header.planned_phases)}}});
}

void check_windows(const Summary& summary, Findings& findings) {
  add_about(findings,
            jobs_with_trial(summary, [](const JobTrial& trial) { return trial.window.starved; }),
            {.code = codes::starved,
             .severity = Severity::warning,
             .summary = "Beside the other jobs, a transfer of {} took longer than the timeout, so "
                        "no times are given for those phases.",
             .advice = "Raise the timeout to wait for it: --set timeout=TIME"});
  add_about(
      findings,
      jobs_with_trial(summary, [](const JobTrial& trial) { return trial.window.unrecorded > 0; }),
      {.code = codes::sample_limit,
       .severity = Severity::warning,
       .summary = "{} ran more iterations than max_samples, so only the first part of some windows "
                  "counts.",
       .advice = "Use --set max_samples=N to raise the limit, or --set duration=TIME to shorten "
                 "the windows."});
  add_about(findings,
            jobs_with_trial(summary,
                            [](const JobTrial& trial) { return trial.window.summarised == true; }),
            {.code = codes::ranks_summarised,
             .summary = "{} had more rows than max_rows, so the record has the job's time in every "
                        "iteration, but only totals of each rank's iterations or flows.",
             .advice = "The times are the same. To keep every row, raise it: --set max_rows=N"});
}

void check_replication(const Summary& summary, Findings& findings) {
  constexpr int enough_for_collisions = 20;
  int trials = 0;
  for (const PhaseRow& phase : summary.run.phases) trials = std::max(trials, phase.trial + 1);
  const auto jobs_on = [&](Paths paths) {
    return jobs_where(summary,
                      [&](const JobSummary& job) { return job.row->paths == name_of(paths); });
  };
  if (trials < enough_for_collisions)
    add_about(findings, jobs_on(Paths::hash),
              {.code = codes::few_trials,
               .summary = fmt::format(
                   "ECMP collisions vary from trial to trial, and {} may have missed them.",
                   counted(trials, "trial")),
               .advice = "Use --set trials=20 or more before trusting an interval.",
               .evidence = {{"trials", trials}}});
  add_about(findings, jobs_on(Paths::native),
            {.code = codes::native_paths,
             .summary = "The ECMP entropy of {} was not varied between trials, so the intervals "
                        "leave out hash variation."});
}

void check_cpu(const Summary& summary, Findings& findings) {
  const Measurements& run = summary.run;
  double busiest = 0;
  for (const PhaseRow& phase : run.phases) busiest = std::max(busiest, phase.cpu_busy.value_or(0));
  if (!is_short_of_cores(run.header, busiest)) return;
  findings.push_back(
      {.code = codes::cpu_bound,
       .severity = Severity::warning,
       .summary = fmt::format("Ranks outnumber cores and the CPUs were up to {:.0f}% busy, so the "
                              "CPUs, not the fabric, may limit these times.",
                              100 * busiest),
       .advice = run.header.emulated ? "Use a lower link rate or fewer hosts."
                                     : "Launch no more ranks on a host than it has cores.",
       .evidence = {{"cpu_busy", busiest}}});
}

void check_clocks(const Summary& summary, Findings& findings) {
  const auto is_blurred = [&](const JobTrial& trial) {
    const auto error_ns = summary.run.phases[trial.window.phase].clock_error_ns;
    return trial.mean_s > 0 && static_cast<double>(error_ns) * 1e-9 > trial.mean_s / 2;
  };
  std::int64_t worst_ns = 0;
  for (const PhaseRow& phase : summary.run.phases)
    worst_ns = std::max(worst_ns, phase.clock_error_ns);
  add_about(findings, jobs_with_trial(summary, is_blurred),
            {.code = codes::clock_error,
             .summary = fmt::format("The hosts' clock error, up to {}, is over half an iteration "
                                    "of {{}}. That blurs its quantiles but not its mean.",
                                    format_seconds(seconds(Duration(worst_ns))))});
}

void check_line_rate(const Summary& summary, Findings& findings) {
  constexpr double tolerance = 1.01;
  const RecordHeader& header = summary.run.header;
  const auto bits = to_integer(header.fact("link_rate_bps"));
  if (!bits) return;
  double fastest = 0;
  const auto is_too_fast = [&](const JobSummary& job) {
    std::set<std::string_view> hosts;
    for (const int rank : *job.ranks) hosts.insert(header.ranks[rank].host);
    double best = 0;
    job.for_each_kind([&](std::string_view, const PhaseSummary& phases) {
      if (phases.figures) best = std::max(best, phases.figures->bus_bandwidth.value_or(0));
    });
    if (best <= tolerance * static_cast<double>(*bits) / 8 || hosts.size() != job.ranks->size())
      return false;
    fastest = std::max(fastest, best);
    return true;
  };
  const std::vector<std::string> jobs = jobs_where(summary, is_too_fast);
  add_about(
      findings, jobs,
      {.code = codes::above_line_rate,
       .severity = Severity::warning,
       .summary = fmt::format(
           "The bus bandwidth of {{}} reaches {}, above the link rate of {}, so do not quote it.",
           format_rate({8 * fastest}), format_rate({static_cast<double>(*bits)})),
       .advice =
           header.emulated
               ? "Over TCP an idle lab link sends 32 KiB at once, and with jitter early ranks may "
                 "send before the last is ready. Use larger messages or less jitter."
               : "Either jitter lets early ranks send before the last is ready (try --set "
                 "JOB.jitter=0s), or the payload also used other links (check --nic)."});
}

}  // namespace

std::vector<Finding> find_caveats(const Summary& summary) {
  Findings findings;
  for (const auto check : {check_completeness, check_windows, check_cpu, check_nics,
                           check_line_rate, add_causes, check_replication, check_clocks, add_notes})
    check(summary, findings);
  if (auto cure = find_cure(summary)) findings.push_back(std::move(*cure));
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

}  // namespace crosstalk
