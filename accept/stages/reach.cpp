#include <algorithm>

#include "accept/search/dead_leaves.hpp"
#include "accept/search/pairings.hpp"
#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "analysis/stats/statistics.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

class ReachTest {
 public:
  explicit ReachTest(const StageInput& input) : input_(input), context_(input.context) {
    if (context_.blueprint() != nullptr) routes_.emplace(*context_.blueprint());
  }

  StageResult run() && {
    open_nics();
    for (const Pairing& pairs : pairings_on_rails(reach_.ranks, reach_.locations))
      ping_twice(pairs);
    for (const Pairing& pairs : pairings_across_rails(reach_.ranks, reach_.locations))
      ping_across_rails(pairs);
    if (context_.settings.all_pairs) ping_all_pairs();
    find_unreachable();
    find_late();
    for (const auto& [pair, latency] : latencies_)
      if (latency.value)
        reach_.pairs.insert(reach_.pairs.end(), {pair, {pair.destination, pair.source}});
    result_.reach = std::move(reach_);
    return std::move(result_);
  }

 private:
  [[nodiscard]] int nic_of(int rank) const { return context_.ends[rank].nic; }
  [[nodiscard]] bool has_time_for(const std::string& what) {
    return input_.has_time_for(what, result_);
  }

  /// A NIC that cannot be opened has been named by the hosts' checks.
  void open_nics() {
    const ClusterView& cluster = context_.cluster;
    std::vector<int> fit = *input_.earlier.ranks_with_link;
    std::erase_if(fit, [&](int rank) {
      return input_.earlier.slow_hosts &&
             input_.earlier.slow_hosts->contains(cluster.host_of_rank[rank]);
    });
    const auto refusals = input_.prober.open_nics(fit, Memory::host);
    const bool by_port =
        cluster.hosts.size() == 1 && context_.settings.transport().traits.owns_queue_pairs();
    reach_.locations = context_.locations;
    std::set<int> nics;
    for (const int rank : fit) {
      if (refusals.contains(rank)) {
        result_.leave_untested(
            fmt::format("{}, because {}", context_.describe_port(rank), refusals.at(rank)));
        continue;
      }
      reach_.opened_ranks.push_back(rank);
      Location& at = reach_.locations[rank];
      if (nics.insert(at.nic).second) reach_.ranks.push_back(rank);
      if (by_port) at = {.host = at.nic, .nic = at.nic};
    }
    std::ranges::sort(reach_.ranks, {}, [&](int rank) {
      const Location& at = reach_.locations[rank];
      return std::tuple(at.pod, at.rack, at.nic);
    });
  }

  /// Gives those that did not answer.
  Pairing ping(const Pairing& pairs) {
    Pairing silent;
    if (pairs.empty() || !has_time_for("the reach of some NICs")) return silent;
    const std::vector<Reading<Duration>> readings = input_.prober.fabric().ping(pairs);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const Reading<Duration>& reading = readings[i];
      Reading<Duration>& best = latencies_[pairs[i]];
      if (!best.value || (reading.value && reading.value < best.value)) best = reading;
      PairRow& row = result_.pairs.emplace_back(
          PairRow{result_.rounds, pairs[i].source, pairs[i].destination, "latency"});
      if (reading.value) {
        row.latency_ns = static_cast<double>(reading.value->count());
      } else {
        row.error = reading.error;
        silent.push_back(pairs[i]);
      }
    }
    ++result_.rounds;
    return silent;
  }

  [[nodiscard]] Pairing those_to_try(Pairing pairs) {
    std::erase_if(pairs, [&](RankPair pair) {
      const bool crosses =
          reach_.locations[pair.source].rail != reach_.locations[pair.destination].rail;
      return latencies_.contains(pair) || latencies_.contains({pair.destination, pair.source}) ||
             (crosses && reach_.has_separate_rails) ||
             (routes_ && !routes_->hops(nic_of(pair.source), nic_of(pair.destination)));
    });
    return pairs;
  }

  void ping_twice(const Pairing& pairs) { ping(ping(those_to_try(pairs))); }

  void ping_all_pairs() {
    for (const Pairing& pairs : all_pairings(reach_.ranks, reach_.locations)) {
      for (const RankPair& pair : those_to_try(pairs))
        reach_.added_pairs.insert({pair, {pair.destination, pair.source}});
      ping_twice(pairs);
    }
  }

  /// Without a fabric file, rails that hardly ever meet are taken to be separate by design.
  void ping_across_rails(const Pairing& all) {
    const Pairing pairs = those_to_try(all);
    const Pairing silent = ping(pairs);
    if (routes_ || 2 * silent.size() <= pairs.size()) {
      ping(silent);
      return;
    }
    reach_.has_separate_rails = true;
    result_.leave_untested("paths between rails, because there seem to be none");
    for (const RankPair& pair : pairs) latencies_.erase(pair);
  }

  /// The ranks of which every pair passes `test`, each with its first pair.
  template <class Test>
  [[nodiscard]] std::map<int, RankPair> ranks_where_all(Test test) const {
    std::map<int, RankPair> ranks;
    std::set<int> others;
    for (const auto& entry : latencies_)
      for (const int rank : {entry.first.source, entry.first.destination}) {
        ranks.try_emplace(rank, entry.first);
        if (!test(entry.first)) others.insert(rank);
      }
    for (const int rank : others) ranks.erase(rank);
    return ranks;
  }

  /// Where rails are separate, a NIC on the wrong one reaches that rail and not its own.
  std::optional<int> rail_reached_by(int rank, const std::map<int, RankPair>& lost) {
    std::set<int> tried{reach_.locations[rank].rail};
    for (const int other : reach_.ranks) {
      const Location& at = reach_.locations[other];
      if (lost.contains(other) || at.host == reach_.locations[rank].host ||
          !tried.insert(at.rail).second)
        continue;
      if (has_time_for("where unreachable NICs are cabled") &&
          input_.prober.fabric().ping({{rank, other}}).front().value)
        return at.rail;
    }
    return std::nullopt;
  }

  void find_unreachable() {
    constexpr std::size_t most_followed_up = 8;
    const auto lost = ranks_where_all([&](RankPair pair) { return !latencies_.at(pair).value; });
    for (const auto& each : lost) reach_.lost_ranks.insert(each.first);
    std::set<int> alone = reach_.lost_ranks;
    std::ranges::move(take_dead_leaves(context_, alone, "have a link and reach no peer"),
                      std::back_inserter(result_.findings));
    std::vector<Finding> findings;
    for (const auto& [rank, pair] : lost) {
      if (!alone.contains(rank)) continue;
      const std::string port = context_.describe_port(rank);
      const auto rail =
          lost.size() <= most_followed_up ? rail_reached_by(rank, lost) : std::nullopt;
      if (rail)
        findings.push_back({codes::miswired,
                            Severity::error,
                            {context_.nic(rank)},
                            fmt::format("{}: cabled to rail {}, and belongs on rail {}.", port,
                                        *rail, reach_.locations[rank].rail),
                            "Move the cable."});
      else
        findings.push_back(
            {codes::unreachable,
             Severity::error,
             {context_.nic(rank)},
             fmt::format("{}: the link is up, but no peer can be reached: {}.", port,
                         latencies_.at(pair).error),
             fmt::format("Check its address, its routes and its switch port's settings: "
                         "`ip route` and `crosstalk doctor` on {}.",
                         context_.ends[rank].host)});
    }
    add_unless_widespread(result_.findings, findings, static_cast<int>(reach_.ranks.size()),
                          "NICs are unreachable");

    Finding broken{.code = codes::unreachable,
                   .severity = Severity::error,
                   .advice = "Check the routes, and the links between switches on those paths."};
    std::string first_cause;
    for (const auto& [pair, latency] : latencies_) {
      if (latency.value || lost.contains(pair.source) || lost.contains(pair.destination)) continue;
      if (broken.subjects.empty()) first_cause = latency.error;
      broken.subjects.push_back(Subject::of_path(fmt::format(
          "{} to {}", context_.ends[pair.source].name, context_.ends[pair.destination].name)));
    }
    broken.summary = fmt::format("No traffic gets from {}, though each NIC reaches others: {}.",
                                 some_of(broken.subjects), first_cause);
    if (!broken.subjects.empty()) result_.findings.push_back(std::move(broken));
  }

  /// Each with the median of the pairs that are as many hops apart.
  std::map<RankPair, double> late_pairs() {
    const double slack_s =
        std::ranges::all_of(context_.cluster.rank_rows, &RankRow::has_core) ? 20e-6 : 1e-3;
    const auto hops_of = [&](RankPair pair) {
      return routes_ ? routes_->hops(nic_of(pair.source), nic_of(pair.destination)).value_or(0) : 0;
    };
    std::map<int, std::vector<double>> by_hops;
    std::vector<double> all;
    for (const auto& [pair, latency] : latencies_)
      if (latency.value)
        by_hops[hops_of(pair)].push_back(all.emplace_back(seconds(*latency.value)));
    if (!all.empty()) reach_.usual_latency_s = lower_median(all);
    std::map<int, double> medians;
    for (const auto& [hops, values] : by_hops) medians[hops] = lower_median(values);
    std::map<RankPair, double> late;
    for (const auto& [pair, latency] : latencies_) {
      if (!latency.value) continue;
      const double usual = medians[hops_of(pair)];
      if (seconds(*latency.value) >
          std::max(context_.limits().max_latency * usual, usual + slack_s))
        late[pair] = usual;
    }
    return late;
  }

  void ping_late_pairs_again() {
    for (auto left = late_pairs(); !left.empty();) {
      Pairing round;
      std::set<int> busy;
      for (const auto& [pair, usual] : left)
        if (!busy.contains(pair.source) && !busy.contains(pair.destination)) {
          busy.insert({pair.source, pair.destination});
          round.push_back(pair);
        }
      for (const RankPair& pair : round) left.erase(pair);
      ping(round);
    }
  }

  void find_late() {
    ping_late_pairs_again();
    const Limits& limits = context_.limits();
    const auto late = late_pairs();
    if (const auto ranks = ranks_where_all([&](RankPair pair) { return late.contains(pair); });
        !ranks.empty()) {
      const auto [first, pair] = *ranks.begin();
      Finding finding{.code = codes::high_latency,
                      .severity = Severity::warning,
                      .advice = context_.advise_on_port(
                          first, "CPU power saving, interrupt affinity and the link's FEC mode")};
      for (const auto& entry : ranks) finding.subjects.push_back(context_.nic(entry.first));
      finding.summary = fmt::format(
          "{}: the latency to every peer is over {:g} times that of comparable pairs, such as {} "
          "against {}.",
          some_of(finding.subjects), limits.max_latency,
          format_seconds(seconds(*latencies_.at(pair).value)), format_seconds(late.at(pair)));
      result_.findings.push_back(std::move(finding));
    }
    if (const auto& usual = reach_.usual_latency_s;
        limits.usual_latency_s && usual > limits.max_latency * *limits.usual_latency_s)
      result_.findings.push_back(
          {codes::high_latency,
           Severity::warning,
           {},
           fmt::format("The median latency is {}, and was {} in the baseline.",
                       format_seconds(*usual), format_seconds(*limits.usual_latency_s)),
           "Check what has changed on all hosts, such as CPU power saving or FEC."});
  }

  const StageInput& input_;
  const AcceptContext& context_;
  std::optional<Routes> routes_;
  std::map<RankPair, Reading<Duration>> latencies_;  ///< the least, or else the last failure
  NicReach reach_;
  StageResult result_;
};

}  // namespace

/// Pings every NIC from peers near and far, and finds those that do not answer or answer late.
StageResult test_reach(const StageInput& input) { return ReachTest(input).run(); }

}  // namespace crosstalk
