#include "analysis/compare/wirings.hpp"
#include "support/exact_hashing.hpp"
#include "support/helpers.hpp"
#include "support/message_simulation.hpp"
#include "support/simulated_cluster.hpp"

namespace crosstalk {
namespace {

struct Foreseen {
  Plan plan;
  Forecast expected;

  Foreseen(const std::string& fabric, const ScenarioRequest& request) {
    const Cluster cluster = SimulatedCluster(fabric).view;
    Inputs inputs;
    plan = make_plan(request, cluster, inputs);
    expected = forecast(plan, cluster, {});
  }
  [[nodiscard]] const Job& job() const { return plan.arms[0].jobs[0]; }
  [[nodiscard]] ExpectedTimes times(int arm = 0) const {
    return expected.arms[arm].jobs[0].expected.value();
  }
};

const char* const one_uplink = "fat-tree:hosts=4,leaves=2,spines=1,rate=8Gbps";
/// 300 ms of compute, of which 200 backwards, and 100 ms of gradients in ten buckets.
const char* const bucketed =
    "training,schedule=1f1b,step_time=300ms,dp=2,dp_size=98MB,buckets=10,ranks=0,2";

TEST(StepModel, OnlyTheLastBucketIsExposedUntilTheLinkFallsBehind) {
  const auto step_s = [](const std::string& set) {
    return Foreseen(one_uplink, {.jobs = {bucketed}, .sets = {set, "step_latency=0s"}})
        .times()
        .alone_s;
  };
  EXPECT_NEAR(step_s("buckets=10"), 0.310, 1e-4);
  EXPECT_NEAR(step_s("buckets=1"), 0.400, 1e-4);
  EXPECT_NEAR(step_s("scale=4"), 0.120 + 0.400, 1e-3);
}

TEST(StepModel, ANeighbourCostsOnlyWhatComputeCannotHide) {
  const ExpectedTimes times =
      Foreseen(one_uplink,
               {.jobs = {bucketed, "all-to-all,size=20MB,ranks=1,3"}, .sets = {"step_latency=0s"}})
          .times();
  EXPECT_NEAR(times.together_s.value(), 0.320, 1e-3) << "each bucket takes twice as long";
}

TEST(StepModel, ComputeComesFromTheModelsSizeAndTheFlopRate) {
  const Foreseen run("fat-tree:hosts=4,leaves=1,rate=400Gbps",
                     {.jobs = {"training,schedule=gpipe,parameters=10B,sequence=1000,hidden=8,pp=4,"
                               "microbatches=5,flops=100T"}});
  EXPECT_NEAR(seconds(run.job().all_compute()), 5 * 6 * 10e9 * 1000 / 4 / 100e12, 1e-6);
  EXPECT_NEAR(run.job().ideal_s(), 8 * 0.15, 1e-6);
}

TEST(StepModel, AShrunkJobKeepsItsNicsAsBusy) {
  for (const char* name : {"dense-step", "fsdp-step"}) {
    const auto share = [&](const std::string& fabric, const std::vector<std::string>& sets) {
      const Foreseen run(fabric, {.scenario = name, .sets = sets});
      return run.expected.arms[0].jobs[0].critical_path_s / run.job().ideal_s();
    };
    const double real = share("fat-tree:hosts=64,nics=8,leaves=1,rate=400Gbps",
                              {name[0] == 'd' ? "dp=4" : "dp=512"});
    EXPECT_GT(real, 0.01) << name;
    EXPECT_NEAR(share("fat-tree:hosts=8,leaves=1,rate=100Mbps",
                      {name[0] == 'd' ? "dp=4" : "dp=512", "step_time=500ms"}),
                real, 0.02 * real)
        << name;
  }
}

TEST(StepKeys, AreRefusedWhereTheyWouldDoNothing) {
  for (const auto& [job, cause] : std::vector<std::pair<std::string, std::string>>{
           {"training,dp=4,parameters=1B,zero=1", "add schedule"},
           {"training,dp=4,parameters=1B,schedule=1f1b", "flops"},
           {"training,dp=4,parameters=1B,schedule=zigzag,step_time=1s", "gpipe"},
           {"all-to-all,size=1M,skew=1", R"("training" or "moe")"},
           {"moe,size=1M,ep=3", "groups of 3"},
           {"moe,transfer_time=1s", "size or link_time"},
           {"replay", "set workload"},
           {"replay,workload=t.json,size=1M", "set scale"},
           {"incast,size=1M,cross_rails=true", "no ring on each rail"}})
    EXPECT_THAT(refusal([&, &text = job] { Foreseen(one_uplink, {.jobs = {text}}); }),
                HasSubstr(cause))
        << job;
}

TEST(HashingModel, HasNoCliffAndAgreesWithFollowingEachFlow) {
  double before = 0;
  for (const int hosts : {64, 128}) {
    const HashingCheck check =
        check_hashing(fmt::format("fat-tree:hosts={},nics=8,radix=64,rate=400Gbps", hosts),
                      "allreduce,size=4GB", 60);
    EXPECT_NEAR(check.modelled_s / check.exact_s, 1, 0.05) << hosts;
    EXPECT_GT(check.modelled_s, before);
    before = check.modelled_s;
  }
  const HashingCheck by_link =
      check_hashing("fat-tree:hosts=48,nics=8,radix=64,rate=400Gbps", "all-to-all,size=4GB", 3);
  EXPECT_NEAR(by_link.modelled_s / by_link.exact_s, 1, 0.05);
}

TEST(HashingModel, TheGainOfDisjointPathsFallsSmoothlyWithMoreFlows) {
  double before = 10;
  for (const char* flows : {"flows=2", "flows=4", "flows=8"}) {
    const Foreseen run("fat-tree:hosts=64,nics=8,radix=64,rate=400Gbps",
                       {.scenario = "disjoint-paths", .sets = {flows}});
    const double gain = run.times(0).together_s.value() / run.times(1).together_s.value() - 1;
    EXPECT_TRUE(gain < before && (before == 10 || gain > before / 2)) << flows << ": " << gain;
    EXPECT_LT(run.times().together_spread.value().low_s,
              run.times().together_spread.value().high_s);
    before = gain;
  }
}

TEST(DisjointPaths, CrossesTheSpinesWhereEachRailHasOneLeaf) {
  const Foreseen run("rail-optimized:hosts=8,nics=2,leaves=2,spines=8,rate=200Mbps",
                     {.scenario = "disjoint-paths"});
  EXPECT_EQ(run.expected.arms[0].jobs[0].footprint->leaf.hops, 4);
  EXPECT_GT(run.times(0).together_s, 1.5 * run.times(1).together_s.value());
  EXPECT_EQ(Foreseen("rail-only:hosts=8,nics=2,rate=200Mbps", {.scenario = "disjoint-paths"})
                .expected.arms[0]
                .jobs[0]
                .footprint->leaf.hops,
            0);
}

/// The model's times together, over those of the same jobs run message by message.
std::vector<double> model_over_messages(const std::string& fabric, const Foreseen& run,
                                        LinkBehaviour links, double length_s) {
  links.payload_share = run.times().payload_share;
  std::vector<double> ratios =
      simulate_messages(run.plan.arms[0].jobs, SimulatedCluster(fabric).view, links, length_s);
  for (std::size_t job = 0; job < ratios.size(); ++job) {
    const ExpectedTimes times = run.expected.arms[0].jobs[job].expected.value();
    ratios[job] = times.together_s.value_or(times.alone_s) / ratios[job];
  }
  return ratios;
}

// The causes of the model's misses in the lab, which docs/performance.md gives.
TEST(ModelAtFullSize, MissesThreeJobsForBurstsLockstepAndQueues) {
  using testing::DoubleNear;
  const std::string fabric = "fat-tree:hosts=8,leaves=2,spines=1,rate=200Mbps";
  Foreseen run(fabric, {.scenario = "three-jobs", .sets = {"step_latency=30us"}});
  EXPECT_THAT(model_over_messages(fabric, run, {}, 2), testing::Each(DoubleNear(1.18, 0.02)))
      << "flows run ahead of each other";
  EXPECT_GT(model_over_messages(fabric, run, {.window = 65536}, 2)[0], 1.37)
      << "the ring has most in flight";
  run.plan.arms[0].jobs = {run.plan.arms[0].jobs[1]};
  run.expected.arms[0].jobs = {run.expected.arms[0].jobs[1]};
  run.expected.arms[0].jobs[0].expected->together_s.reset();
  EXPECT_NEAR(model_over_messages(fabric, run, {}, 1)[0], 1, 0.01);
  EXPECT_NEAR(model_over_messages(fabric, run, {.burst = 32768}, 1)[0], 1.11, 0.01);
}

TEST(ModelAtFullSize, HasAStepBesideAnAllToAllRightWhereFlowsShareFairly) {
  const std::string fabric = "fat-tree:hosts=8,leaves=2,spines=1,rate=100Mbps";
  const Foreseen run(fabric, {.jobs = {"training,schedule=1f1b,pp=2,dp=2,microbatches=4,step_time="
                                       "600ms,pp_size=2MB,dp_size=3MB,buckets=4,ranks=0,4,5,1",
                                       "all-to-all,size=2MB,ranks=2,3,6,7"}});
  EXPECT_THAT(model_over_messages(fabric, run, {}, 9), testing::Each(testing::DoubleNear(1, 0.02)));
  EXPECT_GT(model_over_messages(fabric, run, {.window = 131072}, 7)[0], 1.3);
}

WiringComparison compared(const std::string& numbers, const std::string& job) {
  std::vector<PlannedWiring> wirings;
  for (const std::string& each :
       with_baselines({"rail-only:" + numbers + ",rate=400Gbps,in-host=450GBps"}))
    wirings.push_back({.description = each, .cluster = SimulatedCluster(each).view});
  return compare_wirings(std::move(wirings), {.jobs = {job}},
                         parse_part_values("switch-port=694,transceiver=199"), {});
}

TEST(Wirings, RailOnlyIsHeldAgainstRailOptimizedAndSaysWhyItSavesNothing) {
  const auto answer = wirings_answer(compared("hosts=32,nics=4,radix=16", "allreduce,size=1GB"));
  EXPECT_THAT(answer, ElementsAre(HasSubstr("rail-only costs the same as rail-optimized"),
                                  HasSubstr("fewer tiers")));
}

TEST(Wirings, EachRailOnlyFabricHasItsOwnBaseline) {
  EXPECT_THAT(with_baselines({"rail-only:radix=16", "a.toml", "rail-only:radix=64"}),
              ElementsAre("rail-optimized:radix=16", "rail-only:radix=16", "a.toml",
                          "rail-optimized:radix=64", "rail-only:radix=64"));
}

TEST(Wirings, TheAnswerNamesTheJobThatHashingHurtsAndFabricsThatDiffer) {
  std::vector<PlannedWiring> wirings;
  for (const char* each : {"fat-tree:hosts=32,leaves=1,rate=400Gbps",
                           "fat-tree:hosts=40,leaves=5,spines=8,rate=400Gbps"})
    wirings.push_back({.description = each, .cluster = SimulatedCluster(each).view});
  const ScenarioRequest request{
      .jobs = {"ring-allreduce,size=64M,name=a,count=8",
               "ring-allreduce,size=64M,name=b,count=16,placement=scattered"}};
  EXPECT_THAT(wirings_answer(compare_wirings(std::move(wirings), request, {}, {})),
              ElementsAre(HasSubstr("at worst a step of b"), HasSubstr("has 40 NICs")));
}

TEST(StepModel, TheRooflineHoldsTheCallsThatComputeWaitsFor) {
  const Foreseen run("fat-tree:hosts=4,leaves=1,rate=8Gbps",
                     {.jobs = {"moe,size=40MB,expert_time=50ms"}});
  EXPECT_NEAR(run.expected.arms[0].jobs[0].roofline_s, 0.03 + 0.05 + 0.03, 1e-6);
}

TEST(Wirings, ForwardingIsNotCreditedToRailOnlyAlone) {
  const WiringComparison comparison = compared("hosts=8,nics=8,radix=16", "moe,size=1GB,skew=1");
  const auto ideal_s = [&](const Forecast& forecast) {
    return step_s(forecast.arms[0].jobs[0]).value();
  };
  EXPECT_LT(ideal_s(comparison.wirings[1].ideal), 0.9 * ideal_s(comparison.wirings[0].direct));
  EXPECT_DOUBLE_EQ(ideal_s(comparison.wirings[1].ideal), ideal_s(comparison.wirings[0].ideal));
}

}  // namespace
}  // namespace crosstalk
