#include <algorithm>
#include <cmath>
#include <numeric>

#include "accept/search/pool_runner.hpp"
#include "accept/stages/stages.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// Sets of streams that would each overload one uplink, if they kept to their paths.
class Overloads {
 public:
  explicit Overloads(const StageInput& input) : links_(input.earlier.paths->links) {
    constexpr std::size_t enough = 32;
    const auto stream_rate = input.stream_rate();
    for (const RankPair& pair : input.earlier.reach->pairs) {
      const KnownPaths& known =
          input.earlier.paths->found.flows.at({pair.source, pair.destination, 0});
      if (known.paths.empty() || !known.has_choice()) continue;
      has_claims = true;
      for (std::size_t i = 0; i < known.paths.size(); ++i)
        offer({pair, known.entropy_indices[i], known.paths[i], true, stream_rate});
      if (pool.legs.size() >= enough) break;
    }
  }

  TestPool pool;
  std::vector<std::optional<Rate>> rates;  ///< of each one's uplink
  bool has_claims = false;

 private:
  [[nodiscard]] bool is_free(const Leg& leg) const {
    return !pairs_.contains({leg.pair.destination, leg.pair.source}) &&
           std::ranges::none_of(leg.path,
                                [&](LinkDirection part) { return taken_.contains(part); });
  }

  void offer(const Leg& leg) {
    const LinkDirection uplink = leg.path[1];
    std::vector<Leg>& legs = waiting_[uplink];
    std::erase_if(legs, [&](const Leg& other) { return !is_free(other); });
    const auto shares_a_nic = [&](const Leg& other) {
      return other.pair.source == leg.pair.source || other.pair.destination == leg.pair.destination;
    };
    if (!is_free(leg) || std::ranges::any_of(legs, shares_a_nic)) return;
    legs.push_back(leg);
    const auto rate = links_.rate(uplink.link());
    const double needed =
        rate && leg.line_rate ? 1.5 * rate->bits_per_second / leg.line_rate->bits_per_second : 0;
    if (static_cast<double>(legs.size()) < std::max(2.0, needed)) return;
    for (const Leg& each : legs) {
      taken_.insert(each.path.begin(), each.path.end());
      pairs_.insert(each.pair);
    }
    pool.tests.emplace_back();
    pool.legs.push_back(std::exchange(legs, {}));
    rates.push_back(rate);
  }

  const LinkTable& links_;
  std::map<LinkDirection, std::vector<Leg>> waiting_;
  std::set<LinkDirection> taken_;
  std::set<RankPair> pairs_;
};

Finding unverified(const std::string& evidence) {
  return {
      codes::paths_unverified,
      Severity::warning,
      {},
      evidence + ", so no single link between switches is claimed as tested.",
      "To test each, turn adaptive routing off for the test's traffic class or service level, and "
      "use NICs that take their UDP port from the flow label. Otherwise add --switch-counters."};
}

}  // namespace

/// Streams that share an uplink cannot together exceed its rate. If they do, they are not on the
/// paths that traces or tables gave.
StageResult check_paths(const StageInput& input) {
  StageResult result;
  if (!input.earlier.paths) return result;
  const Fabric* blueprint = input.context.blueprint();
  if (blueprint != nullptr && blueprint->forwarding == Forwarding::adaptive) {
    if (blueprint->tier_count() > 1)
      result.findings.push_back(unverified("The fabric file says that routing is adaptive"));
    result.trust = {.holds = false, .spreads = true};
    return result;
  }
  const Overloads overloads(input);
  std::vector<int> all(overloads.pool.tests.size());
  std::iota(all.begin(), all.end(), 0);
  if (all.empty()) {
    if (overloads.has_claims)
      result.leave_untested(
          "whether flows keep to their paths, because the launched NICs cannot overload an uplink");
    return result;
  }

  // Streams on random paths may collide too, so it takes several tries.
  constexpr std::size_t least_tries = 8;
  PoolRunner runner(input, input.earlier.paths->links, overloads.pool,
                    {"paths", "paths", "whether flows keep to their paths"}, result);
  std::vector<std::vector<double>> reached(all.size());
  for (std::size_t round = 0; round < 2 || round * all.size() < least_tries; ++round) {
    const auto outcomes = runner.run(all, false);
    if (!outcomes) return result;
    for (const int test : all)
      reached[test].push_back((*outcomes)[test].share * overloads.pool.line_rate_bps(test));
  }
  std::ptrdiff_t tries = 0;
  std::ptrdiff_t exceeded = 0;
  for (const int test : all) {
    // With no rate to go by, the same streams should at least do the same each time.
    const double most = overloads.rates[test] ? 1.2 * overloads.rates[test]->bits_per_second
                                              : 1.6 * std::ranges::min(reached[test]);
    tries += std::ssize(reached[test]);
    exceeded += std::ranges::count_if(reached[test], [&](double rate) { return rate > most; });
  }
  if (12 * exceeded < tries) return result;
  result.trust = {.holds = false, .spreads = exceeded == tries};
  result.findings.push_back(unverified(
      fmt::format("In {} of {} tries, streams that should share an uplink carried more than it can",
                  exceeded, tries)));
  return result;
}

}  // namespace crosstalk
