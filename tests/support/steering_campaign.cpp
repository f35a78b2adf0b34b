#include "support/steering_campaign.hpp"

#include "support/simulated_cluster.hpp"

namespace crosstalk {
namespace {

/// Each flow fills a link, so any two on one direction of it collide.
int count_colliding(SimulatedFabric& network, const TrialRouting& routing, EntropyIndices indices) {
  using Direction = std::pair<std::string, bool>;
  std::map<Direction, int> users;
  std::vector<std::vector<Direction>> paths;
  for (const auto& flow : routing.paths) {
    const std::vector<std::string> links = network.links_of(flow.first, indices[flow.first]);
    paths.emplace_back();
    for (std::size_t hop = 0; hop < links.size(); ++hop)
      ++users[paths.back().emplace_back(links[hop], 2 * hop < links.size())];
  }
  return static_cast<int>(std::ranges::count_if(paths, [&](const auto& path) {
    return std::ranges::any_of(path, [&](const Direction& each) { return users[each] > 1; });
  }));
}

}  // namespace

SteeringScore steer_by_measurement(const std::string& fabric, SimulationOptions options) {
  options.answers_traces = false;
  SimulatedCluster cluster(fabric, std::move(options));
  Inputs inputs;
  const Plan plan =
      make_plan({.scenario = "disjoint-paths", .sets = {"paths=disjoint"}}, cluster.view, inputs);
  LinkTable links(cluster.view.fabric.get());
  std::vector<EntropyIndices> last_early;
  cluster.network.on_streams = [&](const EntropyIndices& indices) {
    if (cluster.network.rounds >= 180 && cluster.network.rounds < 200)
      last_early.push_back(indices);
  };
  SteeringScore score{route_trial(plan.arms[0], cluster.view, cluster.network, links, true)};
  score.rounds = cluster.network.rounds;
  score.colliding_by_hash = count_colliding(cluster.network, score.routing, {});
  score.colliding = count_colliding(cluster.network, score.routing, score.routing.entropy_indices);
  score.colliding_by_round_200 = score.rounds <= 200 ? score.colliding : score.colliding_by_hash;
  for (const EntropyIndices& indices : last_early)
    score.colliding_by_round_200 = std::min(
        score.colliding_by_round_200, count_colliding(cluster.network, score.routing, indices));
  return score;
}

}  // namespace crosstalk
