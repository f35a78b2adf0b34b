#include <set>

#include "accept/search/test_pool.hpp"
#include "analysis/stats/statistics.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

Localiser::Measure measure_of(AcceptContext& context, Prober& prober, const TestPool& pool) {
  return [&](const std::vector<int>& tests, bool is_retest) -> std::optional<std::vector<double>> {
    if (!context.has_time_for(is_retest ? "some suspects a second time"
                                       : "the bandwidth of some links"))
      return std::nullopt;
    return run_tests(context, prober, pool, tests, is_retest ? "retest" : "bandwidth");
  };
}

Finding finding_of(const AcceptContext& context, const Localiser::Fault& fault, double usual) {
  Finding finding{
      .code = codes::slow_link,
      .severity = fault.is_confirmed ? Severity::error : Severity::warning,
      .advice = "See to the cable, its transceivers, and the rate that its ports agreed on.",
      .evidence = {{"share_of_usual", fault.share / usual}, {"slow_tests", fault.tests}}};
  for (const int link : fault.links) finding.subjects.push_back(context.links.name(link));
  if (fault.lies_beyond) {
    finding.subjects = {"a path through " + join(finding.subjects, " and ")};
    finding.advice = "Other paths through there are sound, so see to the links between switches.";
  }
  if (!fault.is_confirmed) finding.advice = "There was no time to retest it.";
  finding.summary =
      fmt::format("{} carries at most {:.0f}% of what its like do{}.",
                  join(finding.subjects, " or "), 100 * fault.share / usual,
                  finding.subjects.size() > 1 ? ", and no path tells them apart" : "");
  return finding;
}

/// The majority is the yardstick for single links, so it is itself held to line rate or to the
/// baseline.
void judge_majority(AcceptContext& context, const TestPool& pool, double usual) {
  std::vector<double> rates;
  for (const PairRow& row : context.verdict.pairs)
    if (row.rate_bps) rates.push_back(*row.rate_bps);
  const double rate = *(context.verdict.usual_rate_bps = lower_median(rates));
  const Limits& limits = context.limits;
  Finding finding{.code = codes::fabric_wide,
                  .severity = Severity::error,
                  .evidence = {{"usual_rate_bps", rate}}};
  if (limits.usual_rate_bps && rate < limits.min_bandwidth * *limits.usual_rate_bps) {
    finding.summary = fmt::format("Most pairs reach {}, and reached {} in the baseline.",
                                  format_rate({rate}), format_rate({*limits.usual_rate_bps}));
    finding.advice = "Look for what has changed everywhere: firmware, settings, or other traffic.";
  } else if (!limits.usual_rate_bps && pool.legs.front().front().line_rate &&
             usual < limits.min_line_rate) {
    finding.summary = fmt::format("Most pairs reach only {:.0f}% of their line rate.", 100 * usual);
    finding.advice =
        "Look for one cause, such as the MTU, PCIe or PFC settings. Where one stream cannot fill a "
        "link, try --set qps=4 over verbs, or over tcp lower min_line_rate.";
  } else {
    return;
  }
  context.verdict.findings.push_back(std::move(finding));
}

/// The blueprint's links that traffic between the launched NICs could take, or else those seen.
int count_links(const AcceptContext& context, const Discovery& found) {
  const Fabric* blueprint = context.blueprint();
  if (blueprint == nullptr)
    return static_cast<int>(std::max(found.map.cables.size(), context.ranks.size()));
  Routes routes(*blueprint);
  std::map<int, Routes::Source> leaves;
  std::set<int> links;
  for (const TraceEnd& end : context.ends)
    for (const auto& cable : routes.adjacency().all(end.nic)) {
      links.insert(cable.link);
      leaves[cable.node] = {cable.node, 1};
    }
  for (const auto& leaf : leaves) {
    std::vector<Routes::Source> sources;
    for (const auto& other : leaves)
      if (routes.hops(other.first, leaf.first)) sources.push_back(other.second);
    for (const Routes::Load& load : routes.spread(sources, leaf.first))
      links.insert(load.direction / 2);
  }
  return static_cast<int>(links.size());
}

void note_coverage(AcceptContext& context, const Discovery& found, const std::map<int, double>& best,
                   const TestPool& singles) {
  Verdict& verdict = context.verdict;
  for (const auto& [part, share] : best)
    if (part % 2 == 0 && best.contains(part + 1) && !singles.groups.contains(part)) {
      ++verdict.links_covered;
      if (context.links.is_planned(part / 2))
        verdict.link_shares[context.links.name(part / 2)] = std::min(share, best.at(part + 1));
    }
  verdict.links = std::max(count_links(context, found), verdict.links_covered);
  if (std::ranges::any_of(singles.legs, [](const auto& legs) { return !legs.front().is_known; }))
    verdict.untested.emplace_back(
        "single links between switches, because some flows' paths are not known; they were sampled "
        "at random");
  else if (verdict.links_covered < verdict.links)
    verdict.untested.push_back(
        fmt::format("{}, because no sound NICs' paths could fill them both ways",
                    counted(verdict.links - verdict.links_covered, "link")));
}

}  // namespace

void test_bandwidth(AcceptContext& context, Prober& prober, const Discovery& found) {
  const TestPool singles = single_streams(context, found);
  Localiser localiser(singles.tests, singles.groups, measure_of(context, prober, singles));
  localiser.cover();
  std::map<int, double> limits = localiser.usual_shares();
  if (limits.empty()) return;
  const double usual = limits.begin()->second;
  judge_majority(context, singles, usual);
  for (auto& limit : limits) limit.second *= context.limits.min_bandwidth;
  std::vector<Localiser::Fault> faults = localiser.find_faults(limits);

  std::vector<Leg> sound;
  for (const std::vector<Leg>& legs : singles.legs)
    if (legs.front().is_known && std::ranges::all_of(legs.front().path, [&](int part) {
          return localiser.is_cleared(part);
        }))
      sound.push_back(legs.front());
  const TestPool bundles = bundled_streams(context, sound);
  Localiser wide(bundles.tests, {}, measure_of(context, prober, bundles));
  wide.cover();
  for (Localiser::Fault& fault : wide.find_faults(limits)) faults.push_back(std::move(fault));

  std::map<int, double> best = localiser.best_shares();
  std::erase_if(best, [&](const auto& entry) {
    return outruns_hosts(context, entry.first / 2) && localiser.is_cleared(entry.first);
  });
  best.merge(wide.best_shares());
  note_coverage(context, found, best, singles);
  std::vector<Finding> findings;
  findings.reserve(faults.size());
  for (const Localiser::Fault& fault : faults) findings.push_back(finding_of(context, fault, usual));
  add_unless_widespread(context.verdict, findings, context.verdict.links_covered, "links are slow");
  require_settled(context, localiser);
  require_settled(context, wide);
}

}  // namespace crosstalk
