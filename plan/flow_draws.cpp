#include "plan/flow_draws.hpp"

namespace crosstalk {

FlowDraws::FlowDraws(const Arm& arm, const Cluster& cluster, std::vector<Flow> flows)
    : arm_(arm),
      cluster_(cluster),
      hashes_(cluster),
      sum_(*cluster.fabric),
      links_(arm.has_steering() ? cluster.fabric.get() : nullptr),
      flows_(std::move(flows)) {
  constexpr int most_draws = 512;
  Routes routes(*cluster.fabric);
  for (Flow& flow : flows_)
    if (is_steered(arm.jobs[flow.job].transport.paths))
      flow.paths = routes.paths(cluster.nic_of_rank[flow.key.source],
                                cluster.nic_of_rank[flow.key.destination], most_draws);
}

void FlowDraws::draw(Seed seed) {
  for (Flow& flow : flows_)
    if (!is_steered(arm_.jobs[flow.job].transport.paths))
      flow.paths = {hashes_.path_of(flow.key, seed)};
  const std::vector<int> chosen =
      arm_.has_steering() ? FlowOptions(flows_, {arm_, cluster_, links_}).choose(seed).paths
                          : std::vector<int>(flows_.size());
  for (std::size_t i = 0; i < flows_.size(); ++i)
    paths_[flows_[i].key] = flows_[i].paths.empty() ? Path{} : flows_[i].paths[chosen[i]];
}

LinkLoads FlowDraws::map(const Job& job, const PlacedDemand& traffic) {
  add_along_paths(sum_, job, traffic, [&](FlowKey key) -> const Path& { return paths_.at(key); });
  return {sum_.take()};
}

}  // namespace crosstalk
