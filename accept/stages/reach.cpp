#include <set>

#include "accept/context.hpp"
#include "analysis/stats/statistics.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

class Reach {
 public:
  Reach(AcceptContext& context, Prober& prober) : context_(context), prober_(prober) {
    if (context.blueprint() != nullptr) routes_.emplace(*context.blueprint());
  }

  void test() {
    for (const Pairing& pairs : pairings_on_rails(context_.ranks, context_.locations))
      ping_twice(pairs);
    for (const Pairing& pairs : pairings_across_rails(context_.ranks, context_.locations))
      ping_across_rails(pairs);
    if (context_.all_pairs) ping_all_pairs();
    find_unreachable();
    find_late();
    for (const auto& [pair, latency] : latencies_)
      if (latency > 0)
        context_.reachable.insert(context_.reachable.end(), {pair, {pair.destination, pair.source}});
  }

 private:
  [[nodiscard]] int nic_of(int rank) const { return context_.ends[rank].nic; }

  /// Gives those that did not answer.
  Pairing ping(const Pairing& pairs) {
    Pairing silent;
    if (pairs.empty() || !context_.has_time_for("the reach of some NICs")) return silent;
    const PairReadings readings =
        prober_.load({.kind = LoadPlan::Kind::ping, .window = prober_.timeout()}, pairs, {});
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      double& least = latencies_[pairs[i]];
      if (readings[i] > 0)
        least = least > 0 ? std::min(least, readings[i]) : readings[i];
      else
        silent.push_back(pairs[i]);
      context_.verdict.pairs.push_back(
          {context_.verdict.rounds, pairs[i].source, pairs[i].destination, "latency",
           readings[i] > 0 ? std::optional(readings[i] * 1e9) : std::nullopt});
    }
    ++context_.verdict.rounds;
    return silent;
  }

  [[nodiscard]] Pairing those_to_try(Pairing pairs) {
    std::erase_if(pairs, [&](RankPair pair) {
      const bool crosses =
          context_.locations[pair.source].rail != context_.locations[pair.destination].rail;
      return latencies_.contains(pair) || latencies_.contains({pair.destination, pair.source}) ||
             (crosses && context_.has_separate_rails) ||
             (routes_ && !routes_->hops(nic_of(pair.source), nic_of(pair.destination)));
    });
    return pairs;
  }

  void ping_twice(const Pairing& pairs) { ping(ping(those_to_try(pairs))); }

  void ping_all_pairs() {
    for (const Pairing& pairs : all_pairings(context_.ranks, context_.locations)) {
      for (const RankPair& pair : those_to_try(pairs))
        context_.added_pairs.insert({pair, {pair.destination, pair.source}});
      ping_twice(pairs);
    }
  }

  /// Without a blueprint, rails that hardly ever meet are taken to be separate by design.
  void ping_across_rails(const Pairing& all) {
    const Pairing pairs = those_to_try(all);
    const Pairing silent = ping(pairs);
    if (routes_ || 2 * silent.size() <= pairs.size()) {
      ping(silent);
      return;
    }
    context_.has_separate_rails = true;
    context_.verdict.untested.emplace_back("paths between rails, because there seem to be none");
    for (const RankPair& pair : pairs) latencies_.erase(pair);
  }

  /// The ranks of which every pair passes `test`.
  template <class Test>
  [[nodiscard]] std::set<int> ranks_where_all(Test test) const {
    std::map<int, bool> all;
    for (const auto& [pair, latency] : latencies_)
      for (const int rank : {pair.source, pair.destination})
        all.try_emplace(rank, true).first->second &= test(pair, latency);
    std::set<int> ranks;
    for (const auto& [rank, is_so] : all)
      if (is_so) ranks.insert(rank);
    return ranks;
  }

  /// Where rails are separate, a NIC on the wrong one reaches that rail and not its own.
  std::optional<int> rail_reached_by(int rank, const std::set<int>& lost) {
    std::set<int> tried{context_.locations[rank].rail};
    for (const int other : context_.ranks) {
      const Location& at = context_.locations[other];
      if (lost.contains(other) || at.host == context_.locations[rank].host ||
          !tried.insert(at.rail).second)
        continue;
      if (context_.has_time_for("where unreachable NICs are cabled") &&
          prober_.load({.kind = LoadPlan::Kind::ping, .window = prober_.timeout()}, {{rank, other}},
                       {})
                  .front() > 0)
        return at.rail;
    }
    return std::nullopt;
  }

  void find_unreachable() {
    constexpr std::size_t most_followed_up = 8;
    const std::set<int> lost =
        ranks_where_all([](RankPair, double latency) { return latency == 0; });
    std::vector<Finding> findings;
    for (const int rank : lost) {
      const std::string& name = context_.ends[rank].name;
      const auto rail =
          lost.size() <= most_followed_up ? rail_reached_by(rank, lost) : std::nullopt;
      if (rail)
        findings.push_back({codes::miswired,
                            Severity::error,
                            {name},
                            fmt::format("{} reaches rail {}, and not its own.", name, *rail),
                            "Move its cable."});
      else
        findings.push_back({codes::unreachable,
                            Severity::error,
                            {name},
                            fmt::format("{} has a link, but reaches none of its partners.", name),
                            "See to its address, its routes and its switch port's settings."});
    }
    add_unless_widespread(context_.verdict, findings, static_cast<int>(context_.ranks.size()),
                          "NICs are out of reach");

    std::vector<std::string> broken;
    for (const auto& [pair, latency] : latencies_)
      if (latency == 0 && !lost.contains(pair.source) && !lost.contains(pair.destination))
        broken.push_back(fmt::format("{} to {}", context_.ends[pair.source].name,
                                     context_.ends[pair.destination].name));
    if (!broken.empty())
      context_.verdict.findings.push_back(
          {codes::unreachable, Severity::error, broken,
           fmt::format("Nothing gets from {}, though each reaches others.", some_of(broken)),
           "A link between switches may be losing all that it is sent, or a route is missing."});
  }

  /// Only pairs that are as many hops apart are alike.
  std::set<RankPair> late_pairs() {
    const double slack_s =
        std::ranges::all_of(context_.context.ranks, &RankRow::has_core) ? 20e-6 : 1e-3;
    const auto hops_of = [&](RankPair pair) {
      return routes_ ? routes_->hops(nic_of(pair.source), nic_of(pair.destination)).value_or(0) : 0;
    };
    std::map<int, std::vector<double>> by_hops;
    std::vector<double> all;
    for (const auto& [pair, latency] : latencies_)
      if (latency > 0) by_hops[hops_of(pair)].push_back(all.emplace_back(latency));
    if (!all.empty()) context_.verdict.usual_latency_s = lower_median(all);
    std::map<int, double> limits;
    for (const auto& [hops, values] : by_hops) {
      const double usual = lower_median(values);
      limits[hops] = std::max(context_.limits.max_latency * usual, usual + slack_s);
    }
    std::set<RankPair> late;
    for (const auto& [pair, latency] : latencies_)
      if (latency > 0 && latency > limits[hops_of(pair)]) late.insert(pair);
    return late;
  }

  void find_late() {
    for (std::set<RankPair> left = late_pairs(); !left.empty();) {
      Pairing round;
      std::set<int> busy;
      for (const RankPair& pair : left)
        if (!busy.contains(pair.source) && !busy.contains(pair.destination)) {
          busy.insert({pair.source, pair.destination});
          round.push_back(pair);
        }
      for (const RankPair& pair : round) left.erase(pair);
      ping(round);
    }
    const std::set<RankPair> late = late_pairs();
    Finding finding{
        .code = codes::high_latency,
        .severity = Severity::warning,
        .advice =
            "See to its host's power saving and interrupts, and to its link's error correction."};
    for (const int rank :
         ranks_where_all([&](RankPair pair, double) { return late.contains(pair); }))
      finding.subjects.push_back(context_.ends[rank].name);
    finding.summary = fmt::format("{}: every partner's round trip takes over {:g} times the usual.",
                                  some_of(finding.subjects), context_.limits.max_latency);
    if (!finding.subjects.empty()) context_.verdict.findings.push_back(std::move(finding));

    const auto& before = context_.limits.usual_latency_s;
    if (const auto& usual = context_.verdict.usual_latency_s;
        before && usual > context_.limits.max_latency * *before)
      context_.verdict.findings.push_back(
          {codes::high_latency,
           Severity::warning,
           {},
           fmt::format("The usual latency is {}, and was {} in the baseline.",
                       format_seconds(*usual), format_seconds(*before))});
  }

  AcceptContext& context_;
  Prober& prober_;
  std::optional<Routes> routes_;
  std::map<RankPair, double> latencies_;  ///< 0 where there was no answer
};

}  // namespace

void test_reach(AcceptContext& context, Prober& prober) { Reach(context, prober).test(); }

}  // namespace crosstalk
