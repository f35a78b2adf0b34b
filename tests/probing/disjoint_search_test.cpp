#include "support/helpers.hpp"
#include "support/steering_campaign.hpp"

namespace crosstalk {
namespace {

TEST(DisjointSearchAtFullSize, ConvergesAndCountsWhatIsLeft) {
  for (const char* fabric : {"fat-tree:hosts=64,nics=8,radix=64,rate=400Gbps",
                             "rail-optimized:hosts=512,nics=8,radix=64,rate=400Gbps"}) {
    const SteeringScore score = steer_by_measurement(fabric, {});
    EXPECT_GT(score.colliding_by_hash, 40) << fabric;
    EXPECT_LT(50 * score.colliding_by_round_200, score.routing.paths.size()) << fabric;
    EXPECT_EQ(score.routing.check, SteeringCheck::held) << fabric;
    EXPECT_EQ(score.routing.colliding_flows, score.colliding) << fabric;
    EXPECT_EQ(score.routing.untraced_flows, 512) << fabric;
  }
}

TEST(DisjointSearch, SaysHowManyFlowsCollideWhereTheUplinksAreTooFew) {
  const SteeringScore score =
      steer_by_measurement("fat-tree:hosts=16,nics=2,leaves=4,spines=4,rate=400Gbps", {});
  EXPECT_EQ(score.routing.check, SteeringCheck::held);
  EXPECT_EQ(score.routing.colliding_flows, 32);
  EXPECT_THAT(score.routing.note.value_or(""),
              AllOf(HasSubstr("32 of 32 flows are still slowed"), HasSubstr("slowest has 49%")));
}

TEST(DisjointSearch, FailsWhereTheLabelDoesNotChooseThePath) {
  for (int seed = 0; seed < 3; ++seed)
    EXPECT_EQ(steer_by_measurement("fat-tree:hosts=16,nics=2,leaves=4,spines=8,rate=400Gbps",
                                   {.faults = {"ignore-flow-label"}, .seed = Seed(seed)})
                  .routing.check,
              SteeringCheck::failed);
}

TEST(DisjointSearch, ASlowHostLinkLeavesTheOtherFlowsApart) {
  const SteeringScore score = steer_by_measurement(
      "fat-tree:hosts=32,leaves=8,spines=4,rate=400Gbps", {.faults = {"slow:h0-leaf0=30%"}});
  EXPECT_GT(score.colliding_by_hash, 4);
  EXPECT_EQ(score.colliding, 0);
  EXPECT_EQ(score.routing.check, SteeringCheck::held);
}

}  // namespace
}  // namespace crosstalk
