#include "plan/flow_draws.hpp"

namespace crosstalk {

FlowDraws::FlowDraws(const Arm& arm, const Cluster& cluster, std::vector<Flow> flows)
    : arm_(arm),
      cluster_(cluster),
      routes_(*cluster.fabric),
      links_(arm.has_steering() ? cluster.fabric.get() : nullptr),
      flows_(std::move(flows)) {
  constexpr int most_draws = 512;
  for (Flow& flow : flows_)
    if (is_steered(arm.jobs[flow.job].transport.paths))
      flow.paths = routes_.paths(cluster.nic_of_rank[flow.key.source],
                                 cluster.nic_of_rank[flow.key.destination], most_draws);
}

void FlowDraws::draw(Seed seed) {
  for (Flow& flow : flows_) {
    const auto [source, destination, number] = flow.key;
    if (!is_steered(arm_.jobs[flow.job].transport.paths))
      flow.paths = {routes_.path(cluster_.nic_of_rank[source], cluster_.nic_of_rank[destination],
                                 seed.with(source).with(destination).with(number))};
  }
  const std::vector<int> chosen =
      arm_.has_steering() ? FlowOptions(flows_, {arm_, cluster_, links_}).choose(seed).paths
                          : std::vector<int>(flows_.size());
  for (std::size_t i = 0; i < flows_.size(); ++i)
    paths_[flows_[i].key] = flows_[i].paths.empty() ? Path{} : flows_[i].paths[chosen[i]];
}

LinkLoads FlowDraws::map(const Job& job, const PlacedDemand& traffic) const {
  std::map<LinkDirection, LinkLoad> by_direction;
  const auto add_pair = [&](int source, int destination, Bytes bytes) {
    for (auto flow = paths_.find({source, destination, 0});
         flow != paths_.end() && flow->first.source == source &&
         flow->first.destination == destination;
         ++flow)
      for (const LinkDirection direction : flow->second) {
        LinkLoad& load = by_direction[direction];
        load = {direction, load.bytes + static_cast<double>(bytes) / job.transport.flows,
                std::max(load.largest_pair, bytes)};
      }
  };
  traffic.for_each_bundle([&](const Bundle& bundle, const std::vector<int>& /*sources*/) {
    for (const int sender : bundle.senders)
      for (const int receiver : bundle.receivers)
        add_pair(job.ranks[sender], job.ranks[receiver], bundle.bytes);
  });
  LinkLoads links;
  links.loads.reserve(by_direction.size());
  for (const auto& entry : by_direction) links.loads.push_back(entry.second);
  return links;
}

}  // namespace crosstalk
