#include "analysis/stats/causes/attribution.hpp"

#include <algorithm>

#include "analysis/stats/causes/arm_advice.hpp"
#include "analysis/stats/recorded_links.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {
namespace {

constexpr double least_slowdown = 1.05;

const JobTrial* trial_in(const std::optional<PhaseSummary>& phases, int number) {
  if (!phases || !phases->trials.contains(number)) return nullptr;
  const JobTrial* trial = phases->trials.at(number);
  return trial->mean_transfer_s > 0 ? trial : nullptr;
}

std::optional<double> rate_of(const JobTrial& trial, const std::string& meaning) {
  const auto found = trial.counters.find(meaning);
  if (found == trial.counters.end() || !found->second.count || trial.counter_s <= 0)
    return std::nullopt;
  return *found->second.count / trial.counter_s;
}

/// One job's two phases in one trial.
class Case {
 public:
  Case(const Summary& summary, const ArmSummary& arm, const JobSummary& job, int number,
       RecordedLinks& links)
      : run_(summary.run),
        arm_(arm),
        job_(job),
        number_(number),
        links_(links),
        alone_(*trial_in(job.alone, number)),
        together_(*trial_in(job.together, number)) {}

  /// Its summary follows "JOB is slowed N times".
  Finding cause() {
    for (const auto look :
         {&Case::shared_link, &Case::pause_spreading, &Case::ecn_throttling, &Case::host_bound})
      if (auto found = (this->*look)()) return *found;
    Finding finding{
        .code = codes::unexplained,
        .summary = together_.knows_all_paths
                       ? "for no reason that its paths or counters show"
                       : "for an unknown reason, since some of its paths are not known",
        .advice = together_.knows_all_paths
                      ? "Run again with --switch-counters to see the switches' queues and drops."
                      : "To trace paths, use transport=verbs or tcp, on switches that answer "
                        "traceroute."};
    for (const char* meaning : {"pause_frames_in", "cnps_handled"}) grew(meaning, finding);
    return finding;
  }

 private:
  /// Whether a counter ran at least twice as fast as alone. If so it becomes evidence.
  bool grew(const std::string& meaning, Finding& finding) const {
    const auto before = rate_of(alone_, meaning);
    const auto after = rate_of(together_, meaning);
    if (!before || !after || *after <= 2 * *before) return false;
    finding.evidence[meaning + "_per_s"] = *after;
    finding.evidence[meaning + "_per_s_alone"] = *before;
    return true;
  }

  /// Adds the rates of a counter that `grew` to the summary.
  static Finding with_rates(Finding finding, const std::string& meaning) {
    finding.summary += fmt::format(" ({}: {}/s, against {}/s alone)", meaning,
                                   format_number(finding.evidence.at(meaning + "_per_s")),
                                   format_number(finding.evidence.at(meaning + "_per_s_alone")));
    return finding;
  }

  /// What a job would put on a link while it transfers, were it alone.
  [[nodiscard]] double demand_of(const JobSummary& job, LinkDirection direction) const {
    const JobTrial* together = trial_in(job.together, number_);
    if (together == nullptr || !together->link_bytes.contains(direction)) return 0;
    const double bytes = together->link_bytes.at(direction);
    // A step sends in bursts between its compute, as fast as its NICs allow.
    if (job.row->step_ideal_ns && job.row->line_rate_s > 0) return bytes / *job.row->line_rate_s;
    if (const JobTrial* alone = trial_in(job.alone, number_)) return bytes / alone->mean_transfer_s;
    // A background job never runs alone. Where the fabric held it back, its plan gives its pace.
    const bool was_held_back =
        rate_of(*together, "cnps_handled") > 0 || rate_of(*together, "pause_frames_in") > 0;
    const double expected_s =
        job.row->expected_alone_s.value_or(0) - seconds(Duration(job.row->compute_ns));
    return bytes / (was_held_back && expected_s > 0
                        ? std::min(expected_s, together->mean_transfer_s)
                        : together->mean_transfer_s);
  }

  [[nodiscard]] std::optional<Finding> overload_of(LinkDirection direction) const {
    const std::string& link = run_.links.name(direction.link());
    const auto rate = links_.rate(link);
    if (!rate) return std::nullopt;
    std::vector<Subject> rivals;
    double others = 0;
    for (const JobSummary& other : arm_.jobs)
      if (const double demand = demand_of(other, direction); &other != &job_ && demand > 0) {
        rivals.push_back(Subject::of_job(other.row->name));
        others += demand / rate->bytes_per_second();
      }
    // A trickle from another job does not explain a large slowdown.
    const double load = others + demand_of(job_, direction) / rate->bytes_per_second();
    const double needed = 0.95 + (together_.mean_transfer_s / alone_.mean_transfer_s - 1) / 4;
    if (rivals.empty() || (others < 0.9 && load < needed)) return std::nullopt;

    Finding finding{
        .code = codes::shared_link,
        .subjects = rivals,
        .summary = fmt::format("by sharing {} with {}: together they offer {} to a {} link", link,
                               some_of(rivals), format_rate({load * rate->bits_per_second}),
                               format_rate(*rate)),
        .evidence = {{"demand_over_rate", load}}};
    finding.subjects.insert(finding.subjects.begin(), links_.subject(link));
    if (const auto free = together_.had_free_path.find(direction);
        free != together_.had_free_path.end())
      finding.evidence["free_path"] = free->second ? 1 : 0;
    return finding;
  }

  std::optional<Finding> shared_link() {
    std::optional<Finding> worst;
    for (const auto& load : together_.link_bytes)
      if (auto found = overload_of(load.first);
          found &&
          (!worst || found->evidence["demand_over_rate"] > worst->evidence["demand_over_rate"]))
        worst = std::move(found);
    return worst;
  }

  /// Where a job gets both CNPs and pauses, the pauses are the cause only if some NIC's last for
  /// half of the time that it loses.
  [[nodiscard]] bool is_throttled_more_than_paused() const {
    Finding unused;
    return grew("cnps_handled", unused) && rate_of(together_, "pause_us_in") &&
           together_.counters.at("pause_us_in").most * 1e-6 / together_.counter_s <
               (1 - alone_.mean_s / together_.mean_s) / 2;
  }

  std::optional<Finding> pause_spreading() {
    constexpr double least_paused_us = 1e4;  // in a second
    Finding finding{.code = codes::pause_spreading,
                    .summary =
                        "by pauses (PFC, or InfiniBand credits) that spread to it, with no "
                        "saturated link shared on its own paths",
                    .advice =
                        "Put it in its own traffic class (--set JOB.traffic_class=N), or check ECN "
                        "for the job that causes the pauses."};
    const bool is_paused =
        grew("pause_frames_in", finding) &&
        rate_of(together_, "pause_us_in").value_or(least_paused_us) >= least_paused_us;
    grew("pause_us_in", finding);
    if (is_throttled_more_than_paused()) return std::nullopt;
    if (!together_.knows_all_paths) return std::nullopt;
    if (is_paused) return with_rates(finding, "pause_frames_in");
    if (grew("transmit_wait", finding)) return with_rates(finding, "transmit_wait");
    return std::nullopt;
  }

  std::optional<Finding> ecn_throttling() {
    Finding finding{.code = codes::ecn_throttling,
                    .summary = "by ECN congestion control, with no link known to be saturated",
                    .advice =
                        "Check the switches' ECN thresholds, and whether another job's bursts fill "
                        "a queue on its paths (--switch-counters)."};
    for (const char* meaning : {"cnps_handled", "tcp_ecn_echoes"})
      if (grew(meaning, finding)) return with_rates(finding, meaning);
    return std::nullopt;
  }

  std::optional<Finding> host_bound() {
    const double delay = together_.mean_s - alone_.mean_s;
    const double in_compute =
        (delay - (together_.mean_transfer_s - alone_.mean_transfer_s)) / delay;
    const double busy = run_.phases[together_.window.phase].cpu_busy.value_or(0);
    const bool lacks_cores = is_short_of_cores(run_.header, busy);
    const bool stays_inside = job_.traffic != nullptr && job_.traffic->nic_bytes == 0;
    if (in_compute < 0.5 && !lacks_cores && !stays_inside) return std::nullopt;
    return Finding{
        .code = codes::host_bound,
        .summary = fmt::format(
            "in its hosts, not in the fabric ({:.0f}% of the delay is in compute{})",
            100 * std::clamp(in_compute, 0.0, 1.0),
            lacks_cores ? fmt::format(", and the CPUs are {:.0f}% busy", 100 * busy) : ""),
        .advice = "Bind each rank to its own core, and run each job on its own hosts.",
        .evidence = {{"cpu_busy", busy}, {"delay_in_compute", in_compute}}};
  }

  const Measurements& run_;
  const ArmSummary& arm_;
  const JobSummary& job_;
  int number_;
  RecordedLinks& links_;
  const JobTrial& alone_;
  const JobTrial& together_;
};

std::optional<Finding> attribute(const Summary& summary, const ArmSummary& arm,
                                 const JobSummary& job, RecordedLinks& links) {
  if (!job.slowdown || job.slowdown->value < least_slowdown ||
      (job.slowdown->ci95 && job.slowdown->ci95->low <= 1))
    return std::nullopt;
  std::map<FindingCode, std::multimap<double, Finding>> by_code;
  double slowed = 0;
  for (const auto& [number, together] : job.together->trials) {
    const JobTrial* alone = trial_in(job.alone, number);
    if (alone == nullptr || together->mean_transfer_s <= 0 ||
        together->mean_s < least_slowdown * alone->mean_s)
      continue;
    Finding cause = Case(summary, arm, job, number, links).cause();
    by_code[cause.code].emplace(together->mean_s / alone->mean_s, cause);
    ++slowed;
  }
  if (by_code.empty()) return std::nullopt;
  const auto& causes = std::ranges::max_element(by_code, {}, [](const auto& entry) {
                         return entry.second.size();
                       })->second;
  Finding finding = causes.rbegin()->second;
  advise_from_arms(finding, summary, job);
  finding.subjects.insert(finding.subjects.begin(), Subject::of_job(job.row->name));
  finding.summary = fmt::format("{}{} is slowed {:.2f} times{} {}.",
                                summary.arms.size() > 1 ? "With " + arm.name + ", " : "",
                                job.row->name, job.slowdown->value,
                                job.row->paths == name_of(Paths::hash) && causes.size() > 1 &&
                                        finding.code == codes::shared_link
                                    ? ", in its worst trial"
                                    : "",
                                finding.summary);
  finding.evidence.insert({{"slowdown", job.slowdown->value},
                           {"arm", static_cast<double>(job.row->arm)},
                           {"slowed_trials", slowed},
                           {"trials_with_this_cause", static_cast<double>(causes.size())}});
  return finding;
}

}  // namespace

std::vector<Finding> attribute_slowdowns(const Summary& summary) {
  if (summary.run.is_imported()) return {};  // it has no paths and no counters
  RecordedLinks links(summary.run.header);
  std::vector<Finding> findings;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs) {
      auto found = attribute(summary, arm, job, links);
      if (!found) continue;
      const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
        return other.code == found->code && other.subjects[0].name == job.row->name;
      });
      const double arms = same == findings.end() ? 1 : same->evidence["arms"] + 1;
      Finding& kept = same == findings.end() ? findings.emplace_back(*found) : *same;
      if (found->evidence["slowdown"] > kept.evidence["slowdown"]) kept = *found;
      kept.evidence["arms"] = arms;
    }
  return findings;
}

}  // namespace crosstalk
