#include <algorithm>
#include <bit>

#include "accept/search/link_findings.hpp"
#include "accept/search/majority.hpp"
#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "analysis/stats/statistics.hpp"
#include "core/checkup.hpp"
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
    localiser.cover(passes());
    if (result_.pairs.empty() || !weigh_majority(localiser)) return std::move(result_);
    find_faulty_links(runner, localiser);
    const TestPool bundles = bundled_streams(input_, named_.links, healthy_legs(localiser));
    PoolRunner wide_runner(input_, named_.links, bundles, bandwidth_names, result_);
    Localiser wide = wide_runner.localiser();
    wide.cover();
    find_faulty_links(wide_runner, wide);

    note_usual_rate();
    note_coverage(localiser, wide);
    add_unless_widespread(result_.findings, faults_, found_.links_covered,
                          "links are slow or lossy");
    if (!starved_.empty())
      result_.findings.push_back(
          {codes::cpu_bound,
           Severity::error,
           {},
           fmt::format("The streams through {} were slow while their ranks waited for a core, so "
                       "those links were not judged.",
                       some_of(starved_)),
           "Give each rank a core, and stop other work on the hosts."});
    runner.require_settled(localiser);
    wide_runner.require_settled(wide);
    if (is_majority_slow_) {
      found_.healthy_links.clear();
      found_.healthy_ranks.clear();
    }
    result_.bandwidth = std::move(found_);
    return std::move(result_);
  }

 private:
  /// A link that is bad in only some rounds must be loaded in several. Twice as many links hold
  /// twice as many such, and one more pass halves the share of them that is missed.
  [[nodiscard]] int passes() const {
    if (context_.settings.is_quick) return 1;
    return std::max(3, static_cast<int>(std::bit_width(input_.earlier.reach->ranks.size())) - 2);
  }

  [[nodiscard]] double usual_share(int kind) const {
    return share_of_kind(found_.usual_shares, kind);
  }

  /// False where nothing can be judged.
  bool weigh_majority(Localiser& localiser) {
    Majority majority = judge_majority(context_, singles_, localiser, result_.pairs);
    if (majority.finding) result_.findings.push_back(std::move(*majority.finding));
    if (majority.outcome == Majority::Outcome::passes_alone) {
      for (PathTest& test : singles_.tests) test.may_collide = true;
      result_.leave_untested("intermittent faults, because the streams lacked CPU time");
    }
    is_majority_slow_ = majority.outcome == Majority::Outcome::fails;
    found_.usual_shares = localiser.usual_shares();
    usual_loss_ = localiser.usual_loss();
    if (usual_loss_ > context_.limits().max_loss && found_.usual_shares.begin()->second > 0)
      result_.findings.push_back(
          {codes::link_loss,
           Severity::warning,
           {},
           fmt::format("Most streams send {:.2g} or more of every 1,000 packets again.",
                       1000 * usual_loss_),
           "Check PFC, and that the NICs take packets out of order if the switches reorder them."});
    return majority.outcome != Majority::Outcome::lacked_cpu;
  }

  void find_faulty_links(const PoolRunner& runner, Localiser& localiser) {
    constexpr double times_the_usual_loss = 10;
    PassMarks marks{found_.usual_shares,
                    std::max(context_.limits().max_loss, times_the_usual_loss * usual_loss_)};
    for (auto& mark : marks.shares) mark.second *= context_.limits().min_bandwidth;
    for (const Localiser::Fault& fault :
         localiser.find_faults(marks, !context_.settings.is_quick)) {
      if (fault.is_starved && fault.share > 0) {
        starved_.push_back(named_.describe(context_, fault.links.front()));
        continue;
      }
      faults_.push_back(link_finding(input_, named_, runner, fault,
                                     usual_share(runner.pool().tests[fault.best_test].kind)));
      for (const int link : fault.links)
        if (!fault.lies_beyond) faulty_shares_[link] = fault.share;
    }
  }

  /// Those whose paths are known.
  std::vector<const Leg*> healthy_legs(const Localiser& localiser) {
    // A link that is bad at times may have passed in its other direction.
    const auto is_healthy = [&](LinkDirection part) {
      return localiser.is_cleared(part) && !faulty_shares_.contains(part.link());
    };
    std::vector<const Leg*> healthy;
    std::vector<int> ways(context_.cluster.ranks());
    for (const std::vector<Leg>& legs : singles_.legs) {
      const Leg& leg = legs.front();
      found_.is_healthy.push_back(std::ranges::all_of(leg.path, is_healthy));
      if (found_.is_healthy.back() && leg.is_known) healthy.push_back(&leg);
      if (localiser.is_cleared(leg.path.front())) ways[leg.pair.source] |= 1;
      if (localiser.is_cleared(leg.path.back())) ways[leg.pair.destination] |= 2;
    }
    for (int rank = 0; rank < std::ssize(ways); ++rank)
      if (ways[rank] == 3) found_.healthy_ranks.insert(rank);
    return healthy;
  }

  /// Of the streams that passed, since a slow link gets many retests.
  void note_usual_rate() {
    double least = found_.usual_shares.begin()->second;
    for (const auto& kind : found_.usual_shares) least = std::min(least, kind.second);
    std::vector<double> rates;
    for (const PairRow& row : result_.pairs)
      if (row.rate_bps >= context_.limits().min_bandwidth * least * row.line_rate_bps.value_or(1))
        rates.push_back(row.rate_bps.value_or(0));
    found_.usual_rate_bps = rates.empty() ? 0 : lower_median(rates);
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
    return static_cast<int>(
        std::count(context_.links_in_test.begin(), context_.links_in_test.end(), true));
  }

  void note_link(int link, double share, bool is_healthy) {
    if (!is_passed_member(link)) ++found_.links_covered;
    const std::string& name = named_.links.name(link);
    if (faulty_shares_.contains(link)) share = faulty_shares_.at(link);
    if (named_.links.is_planned(link)) found_.link_shares[name] = share;
    found_.link_rates_bps[name] =
        share * named_.links.rate(link).value_or(Rate{singles_.line_rate_bps(0)}).bits_per_second;
    if (is_healthy) found_.healthy_links.insert(name);
  }

  void note_coverage(const Localiser& singles, const Localiser& wide) {
    const auto stream_rate = input_.stream_rate();
    const auto is_wide = [&](int link) {
      return outruns_hosts(context_, stream_rate, named_.links, link);
    };
    std::map<LinkDirection, double> best = singles.best_shares();
    std::erase_if(best, [&](const auto& entry) {
      return is_wide(entry.first.link()) && singles.is_cleared(entry.first);
    });
    best.merge(wide.best_shares());
    found_.links_covered = count_passed_members();
    for (const auto& [part, share] : best)
      if (part.is_up() && best.contains(part.reversed()) && !singles_.groups.contains(part)) {
        const Localiser& judge = is_wide(part.link()) ? wide : singles;
        note_link(part.link(), std::min(share, best.at(part.reversed())),
                  judge.is_cleared(part) && judge.is_cleared(part.reversed()));
      }
    found_.links = std::max(count_links(), found_.links_covered);
    if (std::ranges::any_of(singles_.legs, [](const auto& legs) { return !legs.front().is_known; }))
      result_.leave_untested(
          "single links between switches, because some flows' paths are not known; they were "
          "sampled at random");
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
  double usual_loss_ = 0;
  bool is_majority_slow_ = false;
  std::vector<Finding> faults_;
  std::map<int, double> faulty_shares_;  ///< by link
  std::vector<std::string> starved_;
  StageResult result_;
};

}  // namespace

/// Loads every link that the paths cross, and finds those that are slow, lossy or intermittent.
StageResult test_bandwidth(const StageInput& input) {
  return input.earlier.paths ? BandwidthTest(input).run() : StageResult{};
}

}  // namespace crosstalk
