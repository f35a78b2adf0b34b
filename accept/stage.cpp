#include "accept/stage.hpp"

#include <algorithm>

#include "analysis/stats/statistics.hpp"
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
  std::ranges::move(later.out_of_time, std::back_inserter(out_of_time));
  const auto take = [&](auto StageResult::*part) {
    if (later.*part) this->*part = std::move(later.*part);
  };
  take(&StageResult::ranks_with_link);
  take(&StageResult::lossless_ranks);
  take(&StageResult::slow_hosts);
  take(&StageResult::reach);
  take(&StageResult::bonds);
  take(&StageResult::paths);
  take(&StageResult::trust);
  take(&StageResult::bandwidth);
}

bool StageResult::has_fault(std::initializer_list<FindingCode> wanted) const {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    return finding.severity == Severity::error && std::ranges::count(wanted, finding.code) > 0;
  });
}

bool StageInput::has_time_for(const std::string& what, StageResult& result) const {
  const auto& budget = context.settings.budget;
  if (!budget || prober.elapsed() < *budget) return true;
  result.leave_untested(what + ", because the budget ran out");
  if (std::ranges::count(result.out_of_time, what) == 0) result.out_of_time.push_back(what);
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
    constexpr double a_trickle = 0.1;
    const auto share = finding.evidence.find("share_of_usual");
    // A job's last packet that is lost waits for a timeout, which is long.
    const bool is_lossy_link = finding.code == codes::link_loss && share != finding.evidence.end();
    const bool passes_nothing = finding.code == codes::unreachable || is_lossy_link ||
                                (share != finding.evidence.end() && share->second < a_trickle);
    if (finding.code == codes::fabric_wide ||
        (passes_nothing && finding.subjects.front().host.empty()))
      return {};
    if (finding.severity == Severity::error)
      for (const Subject& subject : finding.subjects) faulty.insert(subject.host);
  }
  // A faulty rail or leaf is no host's fault, but a job on whole hosts would need it.
  if (const auto& linked = earlier.ranks_with_link)
    for (int rank = 0; rank < context.cluster.ranks(); ++rank)
      if (!std::ranges::binary_search(*linked, rank) ||
          (earlier.reach && earlier.reach->lost_ranks.contains(rank)))
        faulty.insert(context.cluster.hosts[context.cluster.host_of_rank[rank]]);
  std::vector<int> hosts;
  for (int host = 0; host < std::ssize(context.cluster.hosts); ++host)
    if (!faulty.contains(context.cluster.hosts[host])) hosts.push_back(host);
  return hosts;
}

}  // namespace crosstalk
