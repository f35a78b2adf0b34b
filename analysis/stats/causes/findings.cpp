#include "analysis/stats/causes/findings.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/stats/causes/alarms.hpp"
#include "analysis/stats/causes/attribution.hpp"
#include "analysis/stats/causes/stragglers.hpp"
#include "core/checkup.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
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
void add_about(Findings& findings, std::vector<std::string> jobs, Finding finding) {
  if (jobs.empty()) return;
  finding.summary = fmt::format(fmt::runtime(finding.summary), join(jobs));
  finding.subjects = std::move(jobs);
  findings.push_back(std::move(finding));
}

void add_notes(const Summary& summary, Findings& findings) {
  for (const NoteRow& note : summary.run.header.notes) findings.push_back(finding_of(note));
}

void add_causes(const Summary& summary, Findings& findings) {
  for (const Findings& some :
       {find_alarms(summary.run), find_stragglers(summary), attribute_slowdowns(summary)})
    findings.insert(findings.end(), some.begin(), some.end());
}

/// Where the paths are known, so is the time, and a job that takes much longer has lost something.
void check_expected_times(const Summary& summary, Findings& findings) {
  constexpr double tolerance = 1.25;
  constexpr double shortest_s = 0.01;
  const JobSummary* worst = nullptr;
  double ratio = tolerance;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      if (job.row->paths_known == true && job.alone && job.alone->figures &&
          job.alone->expected > shortest_s &&
          job.alone->figures->mean / *job.alone->expected > ratio) {
        worst = &job;
        ratio = job.alone->figures->mean / *job.alone->expected;
      }
  if (worst == nullptr) return;
  findings.push_back(
      {codes::below_expected,
       Severity::warning,
       {worst->row->name},
       fmt::format("Alone, {} takes {:.2f} times as long as the whole fabric would allow.",
                   worst->row->name, ratio),
       "A link or a plane may be down or slow, which `crosstalk accept` can name, or the hosts "
       "cannot fill their links.",
       {{"over_expected", ratio}}});
}

void check_steering(const Summary& summary, Findings& findings) {
  Findings found;
  for (const ArmSummary& arm : summary.arms) {
    if (arm.steering == nullptr || arm.steering->steering == "held") continue;
    const std::string note = arm.steering->steering_note.value_or("");
    found.push_back(
        arm.steering_failed()
            ? Finding{codes::steering_failed,
                      Severity::warning,
                      {arm.name},
                      fmt::format("Steering did not take hold, so no gain is given for it: {}.",
                                  note),
                      "The NIC may ignore the flow label, the switches may hash on more than the "
                      "ports or route adaptively, or the links may not be what limits these flows."}
            : Finding{codes::steering_unchecked,
                      Severity::info,
                      {arm.name},
                      fmt::format("Nothing shows that steering made a difference: {}.", note)});
  }
  for (Finding& finding : merge_findings(found)) findings.push_back(std::move(finding));
}

void check_completeness(const Summary& summary, Findings& findings) {
  const Measurements& run = summary.run;
  if (run.complete) return;
  findings.push_back(
      {.code = codes::incomplete_run,
       .severity = Severity::warning,
       .summary = fmt::format("The run did not finish: {} of its {} phases are here.",
                              run.phases.size(), run.header.planned_phases),
       .advice = fmt::format(
           "Its phases are in {}; keep that folder beside the record. `run --resume` finishes it.",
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
             .advice = "Raise `timeout` to wait for it."});
  add_about(
      findings,
      jobs_with_trial(summary, [](const JobTrial& trial) { return trial.window.unrecorded > 0; }),
      {.code = codes::sample_limit,
       .severity = Severity::warning,
       .summary = "The iterations of {} filled their memory, so only the first part of some "
                  "windows counts.",
       .advice = "Raise `max_samples`, or shorten `duration`."});
}

void check_replication(const Summary& summary, Findings& findings) {
  constexpr int enough_for_collisions = 20;
  int trials = 0;
  for (const PhaseRow& phase : summary.run.phases) trials = std::max(trials, phase.trial + 1);
  const auto jobs_on = [&](std::string_view paths) {
    return jobs_where(summary, [&](const JobSummary& job) { return job.row->paths == paths; });
  };
  if (trials < enough_for_collisions)
    add_about(
        findings, jobs_on("hash"),
        {.code = codes::few_trials,
         .summary = fmt::format("Hash collisions are rare draws, and {} may have missed them.",
                                counted(trials, "trial")),
         .advice = "Use --set trials=20 or more before trusting an interval.",
         .evidence = {{"trials", trials}}});
  add_about(findings, jobs_on("native"),
            {.code = codes::native_paths,
             .summary = "The trials did not draw the paths of {}, so the intervals leave out hash "
                        "variation."});
}

void check_cpu(const Summary& summary, Findings& findings) {
  constexpr double nearly_full = 0.85;
  const Measurements& run = summary.run;
  double busiest = 0;
  for (const PhaseRow& phase : run.phases) busiest = std::max(busiest, phase.cpu_busy.value_or(0));
  if (busiest < nearly_full || std::ranges::all_of(run.header.ranks, &RankRow::has_core)) return;
  findings.push_back(
      {.code = codes::cpu_bound,
       .severity = Severity::warning,
       .summary = fmt::format("Ranks outnumber cores and the CPUs were up to {:.0f}% busy, so the "
                              "times may be the CPUs' and not the fabric's.",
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
  add_about(findings, jobs_with_trial(summary, is_blurred),
            {.code = codes::clock_error,
             .summary = "The hosts' clocks are known only to over half an iteration of {}, which "
                        "blurs its quantiles but not its mean."});
}

void check_line_rate(const Summary& summary, Findings& findings) {
  constexpr double tolerance = 1.01;
  const RecordHeader& header = summary.run.header;
  const auto bits = to_integer(header.fact("link_rate_bps"));
  if (!bits) return;
  const auto is_too_fast = [&](const JobSummary& job) {
    std::set<std::string_view> hosts;
    for (const int rank : *job.ranks) hosts.insert(header.ranks[rank].host);
    bool is_faster = false;
    job.for_each_kind([&](std::string_view, const PhaseSummary& phases) {
      is_faster |= phases.figures && phases.figures->bus_bandwidth.value_or(0) >
                                         tolerance * static_cast<double>(*bits) / 8;
    });
    return is_faster && hosts.size() == job.ranks->size();
  };
  add_about(
      findings, jobs_where(summary, is_too_fast),
      {.code = codes::above_line_rate,
       .severity = Severity::warning,
       .summary = "The bus bandwidth of {} is above the link rate, so do not quote it.",
       .advice =
           header.emulated
               ? "Over TCP an idle lab link sends 32 KiB at once, and with jitter early "
                 "ranks may send before the last is ready: use larger messages or less jitter."
               : "Either jitter lets early ranks send before the last is ready, or the payload "
                 "used "
                 "other links than the NIC's."});
}

/// Adds a finding about some NICs, if there are any. `{}` in its summary stands for them.
void add_about_nics(Findings& findings, const std::map<std::string, double>& shares,
                    Finding finding) {
  if (shares.empty()) return;
  const std::string& first = shares.begin()->first;
  finding.summary = fmt::format(
      fmt::runtime(finding.summary),
      shares.size() == 1 ? first : fmt::format("{} NICs, such as {},", shares.size(), first));
  for (const auto& [nic, share] : shares) finding.subjects.push_back(nic);
  finding.evidence = shares;
  findings.push_back(std::move(finding));
}

void check_nics(const Summary& summary, Findings& findings) {
  const CounterDoubts& doubts = summary.run.doubts;
  add_about_nics(findings, doubts.bypassed,
                 {.code = codes::payload_bypassed_nic,
                  .severity = Severity::warning,
                  .summary = "{} counted far fewer bytes than the payload, so it went another way, "
                             "and neither the times nor the counters describe that network.",
                  .advice = "Check which network the transport uses, and name it with --nic."});
  add_about_nics(findings, doubts.not_rdma,
                 {.code = codes::payload_not_rdma,
                  .severity = Severity::warning,
                  .summary = "{} carried the payload but counted little of it as RDMA, so the "
                             "library fell back to TCP.",
                  .advice = "If RDMA was meant, check the library's choice of transport (UCX_TLS, "
                            "--mca pml, NCCL_IB_HCA), or use transport=verbs."});
  add_about_nics(findings, doubts.unconfirmed,
                 {.code = codes::payload_unconfirmed,
                  .summary = "{} gave no count of RDMA traffic, so nothing shows that the payload "
                             "went that way.",
                  .advice = "`crosstalk doctor` says why the counters cannot be read."});
  if (doubts.lost.empty()) return;
  Finding finding{.code = codes::counter_lost,
                  .severity = Severity::warning,
                  .summary = fmt::format("{} cannot be given for some phases; {}: {}.",
                                         counted(std::ssize(doubts.lost), "counter"),
                                         doubts.lost.begin()->first, doubts.lost.begin()->second)};
  for (const auto& [counter, reason] : doubts.lost) finding.subjects.push_back(counter);
  findings.push_back(std::move(finding));
}

}  // namespace

std::vector<Finding> find_caveats(const Summary& summary) {
  Findings findings;
  for (const auto check :
       {check_completeness, check_windows, check_cpu, check_nics, check_line_rate, check_steering,
        check_expected_times, add_causes, check_replication, check_clocks, add_notes})
    check(summary, findings);
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

}  // namespace crosstalk
