#include "accept/stage.hpp"

#include <algorithm>

#include "analysis/stats/statistics.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"

namespace crosstalk {

void StageResult::leave_untested(std::string what) {
  if (std::ranges::count(untested, what) == 0) untested.push_back(std::move(what));
}

void StageResult::add(StageResult later) {
  std::ranges::move(later.findings, std::back_inserter(findings));
  for (std::string& what : later.untested) leave_untested(std::move(what));
  for (PairRow& row : later.pairs) pairs.emplace_back(std::move(row)).round += rounds;
  rounds += later.rounds;
  const auto take = [&](auto StageResult::*part) {
    if (later.*part) this->*part = std::move(later.*part);
  };
  take(&StageResult::ranks_with_link);
  take(&StageResult::slow_hosts);
  take(&StageResult::reach);
  take(&StageResult::bonds);
  take(&StageResult::paths);
  take(&StageResult::bandwidth);
}

Verdict StageResult::verdict(const AcceptContext& context) const {
  Verdict verdict{.findings = merge_findings(findings),
                  .untested = untested,
                  .pairs = pairs,
                  .hosts = context.cluster.hosts,
                  .emulated = context.cluster.emulated,
                  .rounds = rounds};
  for (const TraceEnd& end : context.ends) verdict.nics.push_back(end.name);
  if (reach) verdict.usual_latency_s = reach->usual_latency_s;
  if (paths) verdict.inferred = paths->inferred;
  if (bandwidth) {
    verdict.usual_rate_bps = bandwidth->usual_rate_bps;
    verdict.links = bandwidth->links;
    verdict.links_covered = bandwidth->links_covered;
    verdict.link_shares = bandwidth->link_shares;
  }
  return verdict;
}

bool StageInput::has_time_for(const std::string& what, StageResult& result) const {
  const auto& budget = context.settings.budget;
  if (!budget || prober.elapsed() < *budget) return true;
  result.leave_untested(what + ", because the budget ran out");
  result.findings.push_back({codes::budget_spent,
                             Severity::error,
                             {},
                             fmt::format("The budget of {} ran out before every test had run.",
                                         format_seconds(seconds(*budget))),
                             "Run again with a larger --budget, or none."});
  return false;
}

std::optional<Rate> StageInput::stream_rate() const {
  const auto whole = context.host_rate();
  if (!whole || !earlier.bonds) return whole;
  std::vector<double> rates(context.cluster.ranks(), whole->bits_per_second);
  for (const auto& [rank, rate] : earlier.bonds->cable_rates)
    rates[rank] = std::min(rates[rank], rate.bits_per_second);
  return Rate{lower_median(rates)};
}

std::vector<int> StageInput::healthy_hosts() const {
  std::set<std::string> faulty;
  for (const Finding& finding : earlier.findings) {
    const bool passes_nothing =
        finding.code == codes::unreachable ||
        (finding.code == codes::slow_link && finding.evidence.at("share_of_usual") == 0);
    if (finding.code == codes::fabric_wide ||
        (passes_nothing && finding.subjects.front().host.empty()))
      return {};
    if (finding.severity == Severity::error)
      for (const Subject& subject : finding.subjects) faulty.insert(subject.host);
  }
  // A faulty rail is no host's fault, but a job on whole hosts would need it.
  if (const auto& linked = earlier.ranks_with_link)
    for (int rank = 0; rank < context.cluster.ranks(); ++rank)
      if (!std::ranges::binary_search(*linked, rank))
        faulty.insert(context.cluster.hosts[context.cluster.host_of_rank[rank]]);
  std::vector<int> hosts;
  for (int host = 0; host < std::ssize(context.cluster.hosts); ++host)
    if (!faulty.contains(context.cluster.hosts[host])) hosts.push_back(host);
  return hosts;
}

}  // namespace crosstalk
