#include "probing/trial_routing.hpp"

#include "support/helpers.hpp"
#include "support/simulated_cluster.hpp"

namespace crosstalk {
namespace {

/// Eight two-rank rings between two leaves, over eight spines.
class TrialRoutingTest : public testing::Test {
 protected:
  TrialRouting route(const std::string& paths, const SimulationOptions& options = {},
                     const std::string& more = "") {
    SimulatedCluster& cluster =
        cluster_.emplace("fat-tree:hosts=16,leaves=2,spines=8,rate=400Gbps" + more, options);
    ScenarioRequest request{.sets = {"paths=" + paths}};
    for (int ring = 0; ring < 8; ++ring)
      request.jobs.push_back(fmt::format("ring-allreduce,size=1MiB,ranks={},{}", ring, ring + 8));
    Inputs inputs;
    const Plan plan = make_plan(request, cluster.view, inputs);
    LinkTable links(cluster.view.fabric.get());
    return route_trial(plan.arms[0], cluster.view, cluster.network, links, true);
  }

  /// How many of the first leaf's uplinks its flows really take.
  std::size_t uplinks_used(TrialRouting& routing) {
    std::set<std::string> uplinks;
    for (int ring = 0; ring < 8; ++ring) {
      const FlowKey key{ring, ring + 8, 0};
      uplinks.insert(cluster_->network.links_of(key, routing.entropy_indices[key]).at(1));
    }
    return uplinks.size();
  }

  std::optional<SimulatedCluster> cluster_;
};

TEST_F(TrialRoutingTest, TracedFlowsAreSteeredApartOrTogetherAndChecked) {
  TrialRouting apart = route("disjoint");
  EXPECT_EQ(uplinks_used(apart), 8);
  EXPECT_EQ(apart.check, SteeringCheck::held);
  TrialRouting together = route("collide");
  EXPECT_EQ(uplinks_used(together), 1);
}

TEST_F(TrialRoutingTest, AHashedFlowIsRecordedOnThePathThatItTakes) {
  const TrialRouting routing = route("hash");
  ASSERT_EQ(routing.paths.size(), 16);
  for (const auto& [key, path] : routing.paths) {
    EXPECT_EQ(path.source, PathSource::traced);
    for (const std::string& link : cluster_->network.links_of(key, 0))
      EXPECT_THAT(path.row.links.value_or(""), HasSubstr(link + ' '));
  }
}

TEST_F(TrialRoutingTest, UnderSilentSwitchesTheSearchMeasures) {
  TrialRouting routing = route("disjoint", {.answers_traces = false});
  EXPECT_EQ(routing.paths.begin()->second.source, PathSource::measured);
  EXPECT_GE(uplinks_used(routing), 7);
  EXPECT_EQ(routing.check, SteeringCheck::held);
}

TEST_F(TrialRoutingTest, SteeringFailsWhereTheLabelDoesNotChooseThePath) {
  EXPECT_EQ(route("disjoint", {.faults = {"ignore-flow-label"}}).check, SteeringCheck::failed);
  EXPECT_EQ(route("disjoint", {}, ",forwarding=adaptive").check, SteeringCheck::failed);
}

TEST_F(TrialRoutingTest, AProbeThatFailsIsInTheNoteWithItsCause) {
  const TrialRouting routing = route("disjoint", {.faults = {"mtu:leaf0-spine3=1500"}});
  EXPECT_THAT(routing.note.value_or(""), HasSubstr("retry counter exceeded"));
}

TEST_F(TrialRoutingTest, FailedProbesNeitherProveNorDisproveSteering) {
  std::vector<std::string> every_uplink;
  for (int spine = 0; spine < 8; ++spine) {
    const std::string fault = fmt::format("mtu:leaf0-spine{}=1500", spine);
    EXPECT_EQ(route("disjoint", {.faults = {fault}}).check, SteeringCheck::held);
    EXPECT_NE(route("disjoint", {.faults = {fault, "ignore-flow-label"}}).check,
              SteeringCheck::held);
    every_uplink.push_back(fault);
  }
  EXPECT_EQ(route("disjoint", {.faults = every_uplink}).check, SteeringCheck::unchecked);
}

TEST_F(TrialRoutingTest, TracedFlowsThatMustShareALinkAreCounted) {
  EXPECT_EQ(route("disjoint").colliding_flows, 0);
  EXPECT_EQ(route("disjoint", {}, ",uplink=200Gbps").colliding_flows, 0);
  EXPECT_EQ(route("disjoint", {.faults = {"down:leaf0-spine3"}}).colliding_flows, 4);
}

}  // namespace

}  // namespace crosstalk
