#include "accept/search/test_pool.hpp"

#include <algorithm>
#include <set>

namespace crosstalk {
namespace {

/// Both directions of a pair have the same path bits, so they cannot take any two paths at once.
bool ties_directions(const ClusterView& cluster) {
  return cluster.is_infiniband && cluster.most_lmc > 0;
}

/// A NIC sends one stream and takes one, or does only one of those where directions are tied.
std::vector<int> nics_of(const ClusterView& cluster, RankPair pair) {
  std::vector<int> held{2 * pair.source, 2 * pair.destination + 1};
  if (ties_directions(cluster))
    held.insert(held.end(), {2 * pair.destination, 2 * pair.source + 1});
  return held;
}

class PoolBuilder {
 public:
  PoolBuilder(const StageInput& input, LinkTable& links)
      : context_(input.context),
        bonds_(input.earlier.bonds),
        links_(links),
        paths_hold_(input.earlier.trust.value_or(PathTrust{}).holds),
        spares_samples_(context_.settings.is_quick ||
                        input.earlier.trust.value_or(PathTrust{}).spreads) {
    if (context_.blueprint() != nullptr) routes_.emplace(*context_.blueprint());
    for (const auto& [link, cable] : input.earlier.paths->found.map.cables)
      if (!routes_ && cable.rank >= 0) traced_cables_[cable.rank] = link;
  }

  void add(RankPair pair, const KnownPaths& known) {
    constexpr int blind_entropy_indices = 8;
    const Path planned =
        routes_ ? routes_->path(context_.ends[pair.source].nic, context_.ends[pair.destination].nic)
                : Path{};
    const bool is_known = !known.paths.empty() && (paths_hold_ || !known.has_choice());
    for (std::size_t i = 0; is_known && i < known.paths.size(); ++i)
      add_leg({pair, known.entropy_indices[i], known.paths[i], true}, planned, i == 0);
    if (is_known) return;
    const Path path = blind_path(pair, planned);
    for (int index = 0; index < (spares_samples_ ? 1 : blind_entropy_indices); ++index)
      add_leg({pair, index, path}, planned, index == 0);
  }

  TestPool pool;

 private:
  /// With no fabric file, the traces have named it.
  int cable_of(int rank) {
    const auto traced = traced_cables_.find(rank);
    return traced != traced_cables_.end() ? traced->second
                                          : links_.link(context_.cables[rank].name);
  }

  Path blind_path(RankPair pair, const Path& planned) {
    Path path{LinkDirection::up(cable_of(pair.source))};
    for (const LinkDirection direction : planned) {
      const int leaf = context_.blueprint()->links[direction.link()].lower;
      if (context_.blueprint()->tier_of(leaf) != 1) continue;
      path.emplace_back(links_.link(context_.blueprint()->link_group_name(direction.link())),
                        direction.is_up());
      pool.groups[path.back()] =
          spares_samples_ ? 1 : 2 * static_cast<int>(routes_->adjacency().switches(leaf).size());
    }
    path.push_back(LinkDirection::down(cable_of(pair.destination)));
    return path;
  }

  void add_leg(Leg leg, const Path& planned, bool is_first) {
    // The lab's interfaces state a rate that is not their links'.
    if (routes_ ? !context_.planned_host_rate || planned.empty() : !context_.cluster.emulated)
      leg.line_rate = context_.host_rate();
    const bool is_as_planned = std::ranges::all_of(
        leg.path, [&](LinkDirection direction) { return links_.is_planned(direction.link()); });
    for (const LinkDirection direction : is_as_planned ? leg.path : planned)
      if (const auto rate = links_.rate(direction.link()))
        leg.line_rate = std::min(leg.line_rate.value_or(*rate), *rate);
    for (const int rank : {leg.pair.source, leg.pair.destination})
      if (leg.line_rate && bonds_ && bonds_->cable_rates.contains(rank))
        leg.line_rate = std::min(*leg.line_rate, bonds_->cable_rates.at(rank));
    constexpr std::size_t two_tiers = 4;
    pool.tests.push_back({.parts = leg.path,
                          .holds = nics_of(context_.cluster, leg.pair),
                          // Without a fabric file, uplinks may be slower than host links by design.
                          .kind = routes_ ? 0 : static_cast<int>(leg.path.size()),
                          .may_collide = !leg.is_known && (!routes_ || planned.size() > two_tiers),
                          .must_run = context_.settings.all_pairs && is_first});
    pool.legs.push_back({std::move(leg)});
  }

  const AcceptContext& context_;
  const std::optional<TestedBonds>& bonds_;
  LinkTable& links_;
  bool paths_hold_;
  bool spares_samples_;  ///< of each group of uplinks
  std::optional<Routes> routes_;
  std::map<int, int> traced_cables_;  ///< by rank
};

/// Streams through one direction, as many as it has room for and none sharing a smaller link.
std::vector<Leg> bundle_through(const ClusterView& cluster, const LinkTable& links,
                                std::vector<const Leg*> candidates, Seed seed,
                                std::map<LinkDirection, double>& room) {
  shuffle(candidates, seed);
  std::vector<Leg> bundle;
  for (const Leg* leg : candidates) {
    const double rate = leg->line_rate.value_or(Rate{}).bits_per_second;
    const auto room_on = [&](LinkDirection direction) -> double& {
      return room
          .try_emplace(direction, links.rate(direction.link()).value_or(Rate{rate}).bits_per_second)
          .first->second;
    };
    const auto shares_a_nic = [&](const Leg& other) {
      return other.pair.source == leg->pair.source ||
             other.pair.destination == leg->pair.destination ||
             (ties_directions(cluster) &&
              other.pair == RankPair{leg->pair.destination, leg->pair.source});
    };
    if (std::ranges::any_of(bundle, shares_a_nic) ||
        std::ranges::any_of(
            leg->path, [&](LinkDirection direction) { return room_on(direction) < 0.99 * rate; }))
      continue;
    for (const LinkDirection direction : leg->path) room_on(direction) -= rate;
    bundle.push_back(*leg);
  }
  return bundle;
}

/// A bundle tests only the wide links that it fills.
PathTest test_of(const AcceptContext& context, std::optional<Rate> stream_rate,
                 const LinkTable& links, const std::vector<Leg>& bundle,
                 const std::map<LinkDirection, double>& room) {
  std::set<LinkDirection> used;
  PathTest test;
  for (const Leg& leg : bundle) {
    used.insert(leg.path.begin(), leg.path.end());
    for (const int nic : nics_of(context.cluster, leg.pair)) test.holds.push_back(nic);
  }
  for (const LinkDirection each : used) {
    const bool is_filled = outruns_hosts(context, stream_rate, links, each.link()) &&
                           room.at(each) < 0.1 * links.rate(each.link())->bits_per_second;
    (is_filled ? test.parts : test.held_links).push_back(each);
  }
  return test;
}

}  // namespace

TestPool single_streams(const StageInput& input, LinkTable& links) {
  const Discovery& found = input.earlier.paths->found;
  PoolBuilder builder(input, links);
  for (const RankPair& pair : input.earlier.reach->pairs)
    builder.add(pair, found.flows.at({pair.source, pair.destination, 0}));
  return std::move(builder.pool);
}

bool outruns_hosts(const AcceptContext& context, std::optional<Rate> stream_rate,
                   const LinkTable& links, int link) {
  const auto rate = links.rate(link);
  return rate && stream_rate &&
         !context.blueprint()->is_nic(context.blueprint()->links[link].lower) &&
         rate->bits_per_second > 1.1 * stream_rate->bits_per_second;
}

TestPool bundled_streams(const StageInput& input, const LinkTable& links,
                         const std::vector<const Leg*>& healthy) {
  constexpr int variants = 4;
  const AcceptContext& context = input.context;
  const auto stream_rate = input.stream_rate();
  std::map<LinkDirection, std::vector<const Leg*>> through;
  for (const Leg* leg : healthy)
    for (const LinkDirection direction : leg->path)
      if (outruns_hosts(context, stream_rate, links, direction.link()))
        through[direction].push_back(leg);
  TestPool pool;
  for (const auto& [direction, candidates] : through)
    for (int variant = 0; variant < variants; ++variant) {
      std::map<LinkDirection, double> room;
      std::vector<Leg> bundle = bundle_through(context.cluster, links, candidates,
                                               Seed(direction.index()).with(variant), room);
      PathTest test = test_of(context, stream_rate, links, bundle, room);
      if (test.parts.empty()) continue;
      pool.tests.push_back(std::move(test));
      pool.legs.push_back(std::move(bundle));
    }
  return pool;
}

double TestPool::line_rate_bps(int test) const {
  double sum = 0;
  for (const Leg& leg : legs[test]) sum += leg.line_rate.value_or(Rate{1}).bits_per_second;
  return sum;
}

}  // namespace crosstalk
