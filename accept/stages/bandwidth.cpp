#include <algorithm>

#include "accept/search/pool_runner.hpp"
#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "analysis/stats/statistics.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr PoolRunner::Names bandwidth_names{"bandwidth", "retest", "the bandwidth of some links"};

class BandwidthTest {
 public:
  explicit BandwidthTest(const StageInput& input)
      : input_(input),
        context_(input.context),
        // Only the cables are needed, to name links by.
        named_{input.earlier.paths->links,
               {.map = {.cables = input.earlier.paths->found.map.cables}}},
        singles_(single_streams(input, named_.links)) {}

  StageResult run() && {
    PoolRunner runner(input_, named_.links, singles_, bandwidth_names, result_);
    Localiser localiser = runner.localiser();
    localiser.cover();
    found_.usual_shares = localiser.usual_shares();
    if (found_.usual_shares.empty()) return std::move(result_);
    judge_majority();
    find_slow_links(runner, singles_, localiser);

    std::vector<const Leg*> healthy;
    for (const std::vector<Leg>& legs : singles_.legs) {
      found_.is_healthy.push_back(std::ranges::all_of(
          legs.front().path, [&](LinkDirection part) { return localiser.is_cleared(part); }));
      if (found_.is_healthy.back() && legs.front().is_known) healthy.push_back(&legs.front());
    }
    const TestPool bundles = bundled_streams(input_, named_.links, healthy);
    PoolRunner wide_runner(input_, named_.links, bundles, bandwidth_names, result_);
    Localiser wide = wide_runner.localiser();
    wide.cover();
    find_slow_links(wide_runner, bundles, wide);

    std::map<LinkDirection, double> best = localiser.best_shares();
    const auto stream_rate = input_.stream_rate();
    std::erase_if(best, [&](const auto& entry) {
      return outruns_hosts(context_, stream_rate, named_.links, entry.first.link()) &&
             localiser.is_cleared(entry.first);
    });
    best.merge(wide.best_shares());
    note_coverage(best);
    add_unless_widespread(result_.findings, slow_links_, found_.links_covered, "links are slow");
    runner.require_settled(localiser);
    wide_runner.require_settled(wide);
    result_.bandwidth = std::move(found_);
    return std::move(result_);
  }

 private:
  [[nodiscard]] double usual_share(int kind) const {
    const auto& shares = found_.usual_shares;
    return shares.contains(kind) ? shares.at(kind) : shares.begin()->second;
  }

  void find_slow_links(const PoolRunner& runner, const TestPool& pool, Localiser& localiser) {
    std::map<int, double> limits = found_.usual_shares;
    for (auto& limit : limits) limit.second *= context_.limits().min_bandwidth;
    for (const Localiser::Fault& fault : localiser.find_faults(limits)) {
      const double usual = usual_share(pool.tests[fault.best_test].kind);
      slow_links_.push_back(slow_link(fault, usual, runner.describe(fault, usual, "links")));
    }
  }

  [[nodiscard]] Finding slow_link(const Localiser::Fault& fault, double usual,
                                  const std::string& measured) const {
    constexpr std::string_view to_check = "the cable, optics and negotiated speed";
    Finding finding{
        .code = codes::slow_link,
        .severity = fault.is_confirmed ? Severity::error : Severity::warning,
        .advice = fmt::format("Check {} at both switch ports.", to_check),
        .evidence = {{"share_of_usual", fault.share / usual}, {"slow_tests", fault.tests}}};
    std::vector<std::string> described;
    for (const int link : fault.links) {
      finding.subjects.push_back(named_.subject(context_, link));
      described.push_back(named_.describe(context_, link));
      if (const auto rank = named_.rank_on(context_, link))
        finding.advice = context_.advise_on_port(*rank, to_check);
    }
    if (fault.lies_beyond) {
      finding.subjects = {
          Subject::of_path("a path through " + join(names_of(finding.subjects), " and "))};
      described = {"A path through " + join(described, " and ")};
      finding.advice =
          "Other paths through those are healthy, so check the links between switches.";
    }
    if (!fault.is_confirmed)
      finding.advice = "There was no time to retest it; run again with a larger --budget.";
    finding.summary =
        fmt::format("{}{}: {}.", join(described, " or "),
                    described.size() > 1 ? ", which no path tells apart" : "", measured);
    return finding;
  }

  /// The majority is the yardstick for single links, so it is itself held to line rate or to the
  /// baseline.
  void judge_majority() {
    std::vector<double> rates;
    rates.reserve(result_.pairs.size());
    for (const PairRow& row : result_.pairs) rates.push_back(row.rate_bps.value_or(0));
    const double rate = found_.usual_rate_bps = lower_median(rates);
    const double share = found_.usual_shares.begin()->second;
    const Limits& limits = context_.limits();
    Finding finding{.code = codes::fabric_wide,
                    .severity = Severity::error,
                    .evidence = {{"usual_rate_bps", rate}}};
    if (std::ranges::any_of(found_.usual_shares,
                            [](const auto& kind) { return kind.second == 0; })) {
      const auto failed = std::ranges::find_if(
          result_.pairs, [](const PairRow& row) { return row.error.has_value(); });
      finding.summary =
          fmt::format("Many pairs answer pings, but no stream gets through between them{}.",
                      failed != result_.pairs.end() ? ": " + *failed->error : "");
      finding.advice = "Check that no switch has a smaller MTU than the NICs.";
    } else if (limits.usual_rate_bps && rate < limits.min_bandwidth * *limits.usual_rate_bps) {
      finding.summary = fmt::format("Most pairs reach {}, and reached {} in the baseline.",
                                    format_rate({rate}), format_rate({*limits.usual_rate_bps}));
      finding.advice = "Check what has changed everywhere: firmware, settings, or other traffic.";
    } else if (const auto& line_rate = singles_.legs.front().front().line_rate;
               !limits.usual_rate_bps && line_rate && share < limits.min_line_rate) {
      finding.summary =
          fmt::format("Most pairs reach {}, {:.0f}% of line rate ({}); the limit is {:.0f}%.",
                      format_rate({share * line_rate->bits_per_second}), 100 * share,
                      format_rate(*line_rate), 100 * limits.min_line_rate);
      finding.advice =
          "Check the MTU, PCIe and PFC settings with `crosstalk doctor`. Where one stream cannot "
          "fill a "
          "link, try --set qps=4 over verbs, or lower min_line_rate over tcp.";
    } else {
      return;
    }
    result_.findings.push_back(std::move(finding));
  }

  /// Traces may not tell a bond's cables apart, so the test of bonds counts them.
  [[nodiscard]] bool is_passed_member(int link) const {
    return bonds_.has_passed(named_.rank_on(context_, link));
  }

  /// A fabric file may give a bond as one cable.
  [[nodiscard]] int count_passed_members() const {
    std::optional<Adjacency> planned;
    if (context_.blueprint() != nullptr) planned.emplace(*context_.blueprint());
    std::ptrdiff_t count = 0;
    for (const auto& [rank, members] : bonds_.passed_members)
      count += planned ? std::min<std::ptrdiff_t>(members,
                                                  std::ssize(planned->all(context_.ends[rank].nic)))
                       : members;
    return static_cast<int>(count);
  }

  /// The fabric file's links that traffic between the launched NICs could take, or else those seen.
  [[nodiscard]] int count_links() const {
    if (context_.blueprint() == nullptr) {
      const auto seen = std::ranges::count_if(named_.found.map.cables, [&](const auto& cable) {
        return !is_passed_member(cable.first);
      });
      const auto others =
          std::ssize(input_.earlier.reach->ranks) - std::ssize(bonds_.passed_members);
      return static_cast<int>(std::max(seen, others)) + count_passed_members();
    }
    Routes routes(*context_.blueprint());
    std::set<int> leaves;
    std::set<int> links;
    for (const TraceEnd& end : context_.ends)
      for (const auto& cable : routes.adjacency().all(end.nic)) {
        links.insert(cable.link);
        leaves.insert(cable.node);
      }
    for (const int leaf : leaves) {
      std::vector<Routes::Source> sources;
      for (const int other : leaves)
        if (routes.hops(other, leaf)) sources.push_back({other, 1});
      for (const Routes::Load& load : routes.spread(sources, leaf))
        links.insert(load.direction.link());
    }
    return static_cast<int>(links.size());
  }

  void note_coverage(const std::map<LinkDirection, double>& best) {
    found_.links_covered = count_passed_members();
    for (const auto& [part, share] : best)
      if (part.is_up() && best.contains(part.reversed()) && !singles_.groups.contains(part)) {
        if (!is_passed_member(part.link())) ++found_.links_covered;
        if (named_.links.is_planned(part.link()))
          found_.link_shares[named_.links.name(part.link())] =
              std::min(share, best.at(part.reversed()));
      }
    found_.links = std::max(count_links(), found_.links_covered);
    if (std::ranges::any_of(singles_.legs, [](const auto& legs) { return !legs.front().is_known; }))
      result_.leave_untested(
          "single links between switches, because some flows' paths are not known; they were "
          "sampled "
          "at random");
    else if (found_.links_covered < found_.links)
      result_.leave_untested(
          fmt::format("{}, because no paths of healthy NICs could fill them in both directions",
                      counted(found_.links - found_.links_covered, "link")));
  }

  const StageInput& input_;
  const AcceptContext& context_;
  TestedBonds bonds_ = input_.earlier.bonds.value_or(TestedBonds{});
  FoundPaths named_;
  TestPool singles_;
  LinkBandwidth found_;
  std::vector<Finding> slow_links_;
  StageResult result_;
};

}  // namespace

/// Loads every link that the paths cross, and finds the slow ones.
StageResult test_bandwidth(const StageInput& input) {
  return input.earlier.paths ? BandwidthTest(input).run() : StageResult{};
}

}  // namespace crosstalk
