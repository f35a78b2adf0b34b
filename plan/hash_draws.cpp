#include "plan/hash_draws.hpp"

#include <cmath>
#include <random>

namespace crosstalk {

HashDraws::HashDraws(const Cluster& cluster)
    : cluster_(cluster),
      routes_(*cluster.fabric),
      sum_(*cluster.fabric),
      uplinks_(cluster.fabric->uplink_counts()) {}

Path HashDraws::path_of(FlowKey key, Seed draw) {
  return routes_.path(cluster_.nic_of_rank[key.source], cluster_.nic_of_rank[key.destination],
                      draw.with(key.source).with(key.destination).with(key.flow));
}

LinkLoads HashDraws::by_flow(const Job& job, const PlacedDemand& traffic, Seed draw) {
  add_along_paths(sum_, job, traffic, [&](FlowKey key) { return path_of(key, draw); });
  return {sum_.take()};
}

LinkLoads HashDraws::by_link(const Job& job, LinkLoads even, Seed draw) const {
  std::mt19937_64 random(draw.bits());
  std::binomial_distribution<std::int64_t> count;
  for (LinkLoad& load : even.loads) {
    // Each flow that passes the link's lower end takes one of that node's uplinks.
    const double chance = 1.0 / uplinks_[cluster_.fabric->links[load.direction.link()].lower];
    if (chance == 1) continue;
    const double flow = static_cast<double>(load.largest_pair) / job.transport.flows;
    const auto passing = std::max<std::int64_t>(std::llround(load.bytes / flow / chance), 1);
    const double expected = static_cast<double>(passing) * chance;
    if (passing != count.t() || chance != count.p()) count = decltype(count)(passing, chance);
    // Where under one flow passes, it is a whole one with less chance.
    const double share = load.bytes / flow / expected;
    const auto drawn = static_cast<double>(count(random));
    load.bytes = passing == 1 && share < 1
                     ? flow * drawn * (std::bernoulli_distribution(share)(random) ? 1 : 0)
                     : flow * drawn * share;
  }
  std::erase_if(even.loads, [](const LinkLoad& load) { return load.bytes == 0; });
  even.paths_known = true;
  return even;
}

}  // namespace crosstalk
