#include "analysis/stats/causes/stragglers.hpp"

#include <algorithm>

#include "core/checkup.hpp"
#include "core/error.hpp"
#include "patterns/pattern.hpp"

namespace crosstalk {
namespace {

/// By position, those that stand out in every trial, each with its least excess.
template <class Test>
std::map<std::size_t, double> always(const PhaseSummary& phases,
                                     std::vector<double> JobTrial::*values, Test stands_out) {
  std::optional<std::map<std::size_t, double>> found;
  for (const auto& [number, trial] : phases.trials) {
    const std::vector<double>& own = trial->*values;
    if (own.empty()) return {};
    const double usual = lower_median(own);
    std::map<std::size_t, double> kept;
    for (std::size_t position = 0; position < own.size(); ++position)
      if (stands_out(own[position], usual) && (!found || found->contains(position)))
        kept[position] =
            std::min(own[position] / std::max(usual, 1e-3), found ? found->at(position) : 1e9);
    found = std::move(kept);
  }
  return found.value_or(std::map<std::size_t, double>{});
}

std::map<std::size_t, double> slow_to_compute(const JobRow& job, const PhaseSummary& phases) {
  const double margin = 2 * seconds(Duration(job.jitter_ns)) +
                        std::max(0.02 * seconds(Duration(job.compute_ns)), 1e-3);
  return always(phases, &JobTrial::rank_compute_s,
                [&](double own, double usual) { return own > usual + margin; });
}

/// Flows that ECMP puts on one link are slow too, but seldom the same ones in three trials. In
/// fewer, the paths must show that no link carried more than a NIC did.
bool may_be_collision(const JobSummary& job, const PhaseSummary& phases) {
  if (phases.trials.size() >= 3 || job.row->paths_known == true) return false;
  const double sent = job.traffic->nic_bytes / std::max(job.traffic->nics_loaded, 1);
  return std::ranges::any_of(phases.trials, [&](const auto& entry) {
    return !entry.second->knows_all_paths ||
           std::ranges::any_of(entry.second->link_bytes,
                               [&](const auto& link) { return link.second > 1.5 * sent; });
  });
}

/// Only where every rank has the same to send, for long enough to be sampled.
std::map<std::size_t, double> slow_to_send(const JobSummary& job, const PhaseSummary& phases) {
  // A record may name a pattern that this release does not have.
  const auto patterns = all_patterns();
  const auto pattern = std::ranges::find(patterns, job.row->pattern, &Pattern::name);
  if (pattern == patterns.end() || !pattern->loads_ranks_evenly || job.ranks->size() < 4 ||
      job.traffic == nullptr || job.traffic->in_host_bytes > 0 || may_be_collision(job, phases) ||
      phases.figures->mean_transfer < 0.01 ||
      phases.figures->mean < 1.1 * phases.expected.value_or(0))
    return {};
  const double transferring = phases.figures->mean_transfer / phases.figures->mean;
  const auto slow = always(phases, &JobTrial::rank_sending, [&](double own, double usual) {
    return own > transferring / 2 && own > 2 * usual;
  });
  // In a ring, the rank before a slow link sends into it.
  auto roots = slow;
  std::erase_if(roots, [&](const auto& entry) {
    return pattern->is_ring && slow.contains((entry.first + 1) % job.ranks->size());
  });
  return roots;
}

void add(std::vector<Finding>& findings, const Summary& summary, const JobSummary& job,
         const std::map<std::size_t, double>& slow, std::string_view how, const char* advice) {
  if (slow.empty()) return;
  Finding finding{.code = codes::straggler, .severity = Severity::warning, .advice = advice};
  std::vector<std::string> ranks;
  double least_excess = slow.begin()->second;
  for (const auto& [position, excess] : slow) {
    const int rank = (*job.ranks)[position];
    const std::string& host = summary.run.header.ranks[rank].host;
    finding.subjects.push_back(Subject::of_host(host));
    ranks.push_back(fmt::format("rank {} on {}", rank, host));
    finding.evidence[ranks.back()] = excess;
    least_excess = std::min(least_excess, excess);
  }
  finding.summary = fmt::format(
      "In every trial, {} waits for {}, whose {} at least {:.2f} times as long as the median "
      "rank's.",
      job.row->name, some_of(ranks), how, least_excess);
  findings.push_back(std::move(finding));
}

/// A link between switches that flaps tells no NIC, and shows only as this.
void add_stall(std::vector<Finding>& findings, const JobSummary& job, const PhaseSummary& phases) {
  for (const auto& [number, trial] : phases.trials) {
    if (trial->sorted_ns.size() < 3) continue;
    const double longest = seconds(Duration(trial->sorted_ns.back()));
    const double usual = seconds(Duration(trial->sorted_ns[trial->sorted_ns.size() / 2]));
    if (longest < 1 || longest < 10 * usual) continue;
    findings.push_back(
        {codes::stall,
         Severity::warning,
         {Subject::of_job(job.row->name)},
         fmt::format("One iteration of {} took {} in trial {}, against a median of {}.",
                     job.row->name, format_seconds(longest), number + 1, format_seconds(usual)),
         "A link may have flapped: check the switches' logs. The figures include that time.",
         {{"longest_s", longest}, {"usual_s", usual}}});
    return;
  }
}

}  // namespace

std::vector<Finding> find_stragglers(const Summary& summary) {
  std::vector<Finding> findings;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs) {
      job.for_each_kind(
          [&](std::string_view, const PhaseSummary& phases) { add_stall(findings, job, phases); });
      if (!job.alone || !job.alone->has_distribution()) continue;
      add(findings, summary, job, slow_to_compute(*job.row, *job.alone), "compute takes",
          "Check that host for other processes and for CPU throttling.");
      add(findings, summary, job, slow_to_send(job, *job.alone), "sends take",
          "Run `crosstalk accept` to check its link and its leaf's uplinks.");
    }
  return merge_findings(findings);
}

}  // namespace crosstalk
