#include "accept/search/test_pool.hpp"

#include <set>

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

/// A NIC sends one stream and takes one. These numbers are no link's.
std::vector<int> nics_of(RankPair pair) {
  return {-1 - 2 * pair.source, -2 - 2 * pair.destination};
}

class PoolBuilder {
 public:
  explicit PoolBuilder(AcceptContext& context) : context_(context) {
    if (context.blueprint() != nullptr) routes_.emplace(*context.blueprint());
  }

  void add(RankPair pair, const KnownPaths& known) {
    constexpr int blind_entropy_indices = 8;
    const Path planned =
        routes_ ? routes_->path(context_.ends[pair.source].nic, context_.ends[pair.destination].nic)
                : Path{};
    for (std::size_t i = 0; i < known.paths.size(); ++i)
      add_leg({pair, known.entropy_indices[i], known.paths[i], true}, planned, i == 0);
    for (int entropy_index = 0; known.paths.empty() && entropy_index < blind_entropy_indices;
         ++entropy_index)
      add_leg({pair, entropy_index, blind_path(pair, planned)}, planned, entropy_index == 0);
  }

  TestPool pool;

 private:
  Path blind_path(RankPair pair, const Path& planned) {
    Path path{2 * context_.links.link(context_.cable_of(pair.source))};
    for (const int direction : planned) {
      const int leaf = context_.blueprint()->links[direction / 2].lower;
      if (context_.blueprint()->tier_of(leaf) != 1) continue;
      path.push_back(2 * context_.links.link(context_.blueprint()->link_group_name(direction / 2)) +
                     direction % 2);
      pool.groups[path.back()] = 2 * static_cast<int>(routes_->adjacency().switches(leaf).size());
    }
    path.push_back(2 * context_.links.link(context_.cable_of(pair.destination)) + 1);
    return path;
  }

  void add_leg(Leg leg, const Path& planned, bool is_first) {
    // The lab's interfaces state a rate that is not their links'.
    if (routes_ ? !context_.planned_host_rate || planned.empty() : !context_.context.emulated)
      leg.line_rate = context_.host_rate();
    const bool is_as_planned = std::ranges::all_of(
        leg.path, [&](int direction) { return context_.links.is_planned(direction / 2); });
    for (const int direction : is_as_planned ? leg.path : planned)
      if (const auto rate = context_.links.rate(direction / 2))
        leg.line_rate = std::min(leg.line_rate.value_or(*rate), *rate);
    constexpr std::size_t two_tiers = 4;
    pool.tests.push_back({.parts = leg.path,
                          .holds = nics_of(leg.pair),
                          // Without a blueprint, uplinks may be slower than host links by design.
                          .kind = routes_ ? 0 : static_cast<int>(leg.path.size()),
                          .may_collide = !leg.is_known && (!routes_ || planned.size() > two_tiers),
                          .must_run = context_.all_pairs && is_first});
    // On InfiniBand two ranks share one draw, so they take turns.
    if (context_.context.nic.rdma && !context_.context.nic.rdma->is_ethernet &&
        context_.context.nic.rdma->lmc > 0)
      for (const int nic : nics_of({leg.pair.destination, leg.pair.source}))
        pool.tests.back().holds.push_back(nic);
    pool.legs.push_back({std::move(leg)});
  }

  AcceptContext& context_;
  std::optional<Routes> routes_;
};

/// Streams through one direction, as many as it has room for and none sharing a smaller link.
std::vector<Leg> bundle_through(const AcceptContext& context, std::vector<const Leg*> candidates, Seed seed,
                                std::map<int, double>& room) {
  shuffle(candidates, seed);
  std::vector<Leg> bundle;
  for (const Leg* leg : candidates) {
    const double rate = leg->line_rate.value_or(Rate{}).bits_per_second;
    const auto room_on = [&](int direction) -> double& {
      return room
          .try_emplace(direction,
                       context.links.rate(direction / 2).value_or(Rate{rate}).bits_per_second)
          .first->second;
    };
    const auto shares_a_nic = [&](const Leg& other) {
      return other.pair.source == leg->pair.source ||
             other.pair.destination == leg->pair.destination;
    };
    if (std::ranges::any_of(bundle, shares_a_nic) ||
        std::ranges::any_of(leg->path,
                            [&](int direction) { return room_on(direction) < 0.99 * rate; }))
      continue;
    for (const int direction : leg->path) room_on(direction) -= rate;
    bundle.push_back(*leg);
  }
  return bundle;
}

/// A bundle tests only the wide links that it fills.
PathTest test_of(const AcceptContext& context, const std::vector<Leg>& bundle,
                 const std::map<int, double>& room) {
  std::set<int> used;
  PathTest test;
  for (const Leg& leg : bundle) {
    used.insert(leg.path.begin(), leg.path.end());
    for (const int nic : nics_of(leg.pair)) test.holds.push_back(nic);
  }
  for (const int each : used) {
    const bool is_filled = outruns_hosts(context, each / 2) &&
                           room.at(each) < 0.1 * context.links.rate(each / 2)->bits_per_second;
    (is_filled ? test.parts : test.holds).push_back(each);
  }
  return test;
}

}  // namespace

TestPool single_streams(AcceptContext& context, const Discovery& found) {
  PoolBuilder builder(context);
  for (const RankPair& pair : context.reachable)
    builder.add(pair, found.flows.at({pair.source, pair.destination, 0}));
  return std::move(builder.pool);
}

bool outruns_hosts(const AcceptContext& context, int link) {
  const auto rate = context.links.rate(link);
  return rate && context.host_rate() &&
         !context.blueprint()->is_nic(context.blueprint()->links[link].lower) &&
         rate->bits_per_second > 1.1 * context.host_rate()->bits_per_second;
}

TestPool bundled_streams(const AcceptContext& context, const std::vector<Leg>& sound) {
  constexpr int variants = 4;
  std::map<int, std::vector<const Leg*>> through;
  for (const Leg& leg : sound)
    for (const int direction : leg.path)
      if (outruns_hosts(context, direction / 2)) through[direction].push_back(&leg);
  TestPool pool;
  for (const auto& [direction, candidates] : through)
    for (int variant = 0; variant < variants; ++variant) {
      std::map<int, double> room;
      std::vector<Leg> bundle =
          bundle_through(context, candidates, Seed(direction).with(variant), room);
      PathTest test = test_of(context, bundle, room);
      if (test.parts.empty()) continue;
      pool.tests.push_back(std::move(test));
      pool.legs.push_back(std::move(bundle));
    }
  return pool;
}

std::vector<double> run_tests(AcceptContext& context, Prober& prober, const TestPool& pool,
                              const std::vector<int>& tests, const char* name) {
  // Long enough for a connection to be warm, and for a stall of a few milliseconds not to count.
  constexpr LoadPlan load{.warmup = 100ms, .window = 200ms};
  std::vector<RankPair> pairs;
  EntropyIndices entropy_indices;
  for (const int test : tests)
    for (const Leg& leg : pool.legs[test]) {
      pairs.push_back(leg.pair);
      entropy_indices[{leg.pair.source, leg.pair.destination, 0}] = leg.entropy_index;
      entropy_indices.try_emplace({leg.pair.destination, leg.pair.source, 0}, leg.entropy_index);
    }
  const PairReadings readings = prober.load(load, pairs, entropy_indices);
  auto reading = readings.begin();
  std::vector<double> shares;
  for (const int test : tests) {
    double reached = 0;
    double line_rate = 0;
    for (const Leg& leg : pool.legs[test]) {
      PairRow& row = context.verdict.pairs.emplace_back(PairRow{
          context.verdict.rounds, leg.pair.source, leg.pair.destination, name, {}, 8 * *reading++});
      if (leg.line_rate) row.line_rate_bps = leg.line_rate->bits_per_second;
      if (leg.is_known) row.links = context.links.text_of(leg.path);
      reached += *row.rate_bps;
      line_rate += row.line_rate_bps.value_or(1);
    }
    shares.push_back(reached / line_rate);
  }
  ++context.verdict.rounds;
  return shares;
}

void require_settled(AcceptContext& context, const Localiser& localiser) {
  if (localiser.is_settled() || !context.has_time_for("some suspects a second time")) return;
  context.verdict.findings.push_back(
      {codes::fabric_wide,
       Severity::error,
       {},
       "Too many paths were slow to retest each of them.",
       "Look for one cause, such as a switch, a setting or other traffic."});
}

}  // namespace crosstalk
