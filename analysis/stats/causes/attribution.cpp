#include "analysis/stats/causes/attribution.hpp"

#include <algorithm>

#include "analysis/stats/recorded_fabric.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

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

/// Each link's rate: the blueprint's, or else a host link's.
class LinkRates {
 public:
  explicit LinkRates(const Measurements& run) : run_(run) {}

  std::optional<double> bytes_per_second(int link) {
    if (!planned_) load();
    const std::string& name = run_.links.name(link);
    if (const auto rate = planned_->has(name) ? planned_->rate(planned_->link(name)) : std::nullopt)
      return rate->bytes_per_second();
    const auto bits = to_real(run_.header.fact("link_rate_bps"));
    return bits ? std::optional(*bits / 8) : std::nullopt;
  }

 private:
  void load() {
    try {
      fabric_ = recorded_fabric(run_.header);
    } catch (const InputError&) {
      fabric_.reset();  // this build cannot read its format
    }
    planned_.emplace(fabric_ ? &*fabric_ : nullptr);
  }

  const Measurements& run_;
  std::optional<Fabric> fabric_;
  std::optional<LinkTable> planned_;
};

/// One job's two phases in one trial.
class Case {
 public:
  Case(const Summary& summary, const ArmSummary& arm, const JobSummary& job, int number,
       LinkRates& rates)
      : run_(summary.run),
        arm_(arm),
        job_(job),
        number_(number),
        rates_(rates),
        alone_(*trial_in(job.alone, number)),
        together_(*trial_in(job.together, number)) {}

  /// Its summary follows "JOB is slowed N times".
  Finding cause() {
    for (const auto look :
         {&Case::shared_link, &Case::pause_spreading, &Case::ecn_throttling, &Case::host_bound})
      if (auto found = (this->*look)()) return *found;
    Finding finding{.code = codes::unexplained,
                    .summary = together_.knows_all_paths
                                   ? "for no reason that its paths or counters show"
                                   : "and not all of its paths are known, so the cause is not",
                    .advice = together_.knows_all_paths
                                  ? "The switches' counters may show more: see --switch-counters."
                                  : "Use verbs or tcp, on switches that answer traceroute."};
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

  /// What a job would put on a link while it transfers, were it alone.
  [[nodiscard]] double demand_of(const JobSummary& job, int direction) const {
    const JobTrial* together = trial_in(job.together, number_);
    if (together == nullptr || !together->link_bytes.contains(direction)) return 0;
    const double bytes = together->link_bytes.at(direction);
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

  [[nodiscard]] std::optional<Finding> overload_of(int direction) const {
    const auto rate = rates_.bytes_per_second(direction / 2);
    if (!rate) return std::nullopt;
    std::vector<std::string> rivals;
    double others = 0;
    for (const JobSummary& other : arm_.jobs)
      if (const double demand = demand_of(other, direction); &other != &job_ && demand > 0) {
        rivals.push_back(other.row->name);
        others += demand / *rate;
      }
    // A trickle from another job does not explain a large slowdown.
    const double load = others + demand_of(job_, direction) / *rate;
    const double needed = 0.95 + (together_.mean_transfer_s / alone_.mean_transfer_s - 1) / 4;
    if (rivals.empty() || (others < 0.9 && load < needed)) return std::nullopt;

    const std::string& link = run_.links.name(direction / 2);
    Finding finding{.code = codes::shared_link,
                    .subjects = rivals,
                    .summary = fmt::format("by sharing {} with {}", link, some_of(rivals)),
                    .evidence = {{"demand_over_rate", load}}};
    finding.subjects.insert(finding.subjects.begin(), link);
    if (const auto free = together_.had_free_path.find(direction);
        free != together_.had_free_path.end()) {
      finding.evidence["free_path"] = free->second ? 1 : 0;
      finding.summary += free->second ? ", though a free path existed" : ", and no path was free";
      finding.advice = free->second ? R"(See what paths = "disjoint" gains.)"
                                    : "Place the jobs apart, or give one priority.";
    }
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
    Finding finding{
        .code = codes::pause_spreading,
        .summary = "by pauses that spread to it, with no full link shared on its own paths",
        .advice = "Give it a traffic class of its own, or tame the job that causes them."};
    const bool is_paused =
        grew("pause_frames_in", finding) &&
        rate_of(together_, "pause_us_in").value_or(least_paused_us) >= least_paused_us;
    grew("pause_us_in", finding);
    if (is_throttled_more_than_paused()) return std::nullopt;
    return together_.knows_all_paths && (is_paused || grew("transmit_wait", finding))
               ? std::optional(finding)
               : std::nullopt;
  }

  std::optional<Finding> ecn_throttling() {
    Finding finding{
        .code = codes::ecn_throttling,
        .summary = "because its senders were told of congestion, on no link known to be full",
        .advice =
            "Another job's bursts may fill a queue that it crosses, or the switches may mark too "
            "early."};
    return grew("cnps_handled", finding) || grew("tcp_ecn_echoes", finding) ? std::optional(finding)
                                                                            : std::nullopt;
  }

  std::optional<Finding> host_bound() {
    constexpr double nearly_full = 0.85;
    const double delay = together_.mean_s - alone_.mean_s;
    const double in_compute =
        (delay - (together_.mean_transfer_s - alone_.mean_transfer_s)) / delay;
    const double busy = run_.phases[together_.window.phase].cpu_busy.value_or(0);
    const bool lacks_cores =
        busy >= nearly_full && !std::ranges::all_of(run_.header.ranks, &RankRow::has_core);
    const bool stays_inside = job_.traffic != nullptr && job_.traffic->nic_bytes == 0;
    if (in_compute < 0.5 && !lacks_cores && !stays_inside) return std::nullopt;
    return Finding{.code = codes::host_bound,
                   .summary = "in its hosts, and not in the fabric",
                   .advice = "Give each rank a core, and each job hosts of its own.",
                   .evidence = {{"cpu_busy", busy}, {"delay_in_compute", in_compute}}};
  }

  const Measurements& run_;
  const ArmSummary& arm_;
  const JobSummary& job_;
  int number_;
  LinkRates& rates_;
  const JobTrial& alone_;
  const JobTrial& together_;
};

std::optional<Finding> attribute(const Summary& summary, const ArmSummary& arm,
                                 const JobSummary& job, LinkRates& rates) {
  if (!job.slowdown || job.slowdown->value < least_slowdown ||
      (job.slowdown->ci95 && job.slowdown->ci95->low <= 1))
    return std::nullopt;
  std::map<std::string, std::multimap<double, Finding>> by_code;
  double slowed = 0;
  for (const auto& [number, together] : job.together->trials) {
    const JobTrial* alone = trial_in(job.alone, number);
    if (alone == nullptr || together->mean_transfer_s <= 0 ||
        together->mean_s < least_slowdown * alone->mean_s)
      continue;
    Finding cause = Case(summary, arm, job, number, rates).cause();
    by_code[cause.code].emplace(together->mean_s / alone->mean_s, cause);
    ++slowed;
  }
  if (by_code.empty()) return std::nullopt;
  const auto& causes = std::ranges::max_element(by_code, {}, [](const auto& entry) {
                         return entry.second.size();
                       })->second;
  Finding finding = causes.rbegin()->second;
  finding.subjects.insert(finding.subjects.begin(), job.row->name);
  finding.summary = fmt::format(
      "{}{} is slowed {:.2f} times{} {}.", summary.arms.size() > 1 ? "With " + arm.name + ", " : "",
      job.row->name, job.slowdown->value,
      job.row->paths == "hash" && causes.size() > 1 && finding.code == codes::shared_link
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
  LinkRates rates(summary.run);
  std::vector<Finding> findings;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs) {
      auto found = attribute(summary, arm, job, rates);
      if (!found) continue;
      const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
        return other.code == found->code && other.subjects[0] == job.row->name;
      });
      const double arms = same == findings.end() ? 1 : same->evidence["arms"] + 1;
      Finding& kept = same == findings.end() ? findings.emplace_back(*found) : *same;
      if (found->evidence["slowdown"] > kept.evidence["slowdown"]) kept = *found;
      kept.evidence["arms"] = arms;
    }
  return findings;
}

}  // namespace crosstalk
