#include "plan/run_cost.hpp"

#include "support/helpers.hpp"
#include "support/simulated_cluster.hpp"

namespace crosstalk {
namespace {

struct CostedPlan {
  Plan plan;
  Forecast expected;
  RunCost cost;

  CostedPlan(const Cluster& cluster, const ScenarioRequest& request) {
    Inputs inputs;
    plan = make_plan(request, cluster, inputs);
    expected = forecast(plan, cluster, {});
    cost = cost_of_run(plan, cluster, expected);
  }
};

Cluster hosts_under_one_leaf(int hosts) {
  return SimulatedCluster(fmt::format("fat-tree:hosts={},leaves=1,rate=400Gbps", hosts)).view;
}

TEST(CriticalPath, TheTimeoutHoldsAllOfAnIncastsTurnsWithOrWithoutAFabric) {
  Cluster cluster = hosts_under_one_leaf(8);
  for (const char* rate : {"link_rate=400Gbps", "link_rate=20Mbps"}) {
    const CostedPlan run(cluster, {.jobs = {"reduce-scatter-incast,link_time=5s"}, .sets = {rate}});
    EXPECT_NEAR(seconds(timeout_for(run.plan.arms[0], run.expected.arms[0])), 4 * 35, 4) << rate;
    cluster.fabric.reset();
  }
}

TEST(CriticalPath, TransferTimeIsTheSameAtAnySize) {
  for (const int hosts : {2, 9, 40})
    for (const std::string pattern :
         {"reduce-scatter-incast", "incast", "broadcast", "ring-allreduce", "all-to-all"}) {
      const CostedPlan run(hosts_under_one_leaf(hosts),
                           {.jobs = {pattern + ",transfer_time=50ms"}});
      const ExpectedTimes times = run.expected.arms[0].jobs[0].expected.value();
      EXPECT_NEAR(times.wire_s * times.payload_share, 0.05, 1e-4) << pattern << " on " << hosts;
    }
}

TEST(CriticalPath, TransferTimeGivesOneSizeUnderEveryPlacement) {
  const CostedPlan run(
      SimulatedCluster("rail-optimized:hosts=16,nics=8,radix=32,rate=400Gbps").view,
      {.jobs = {"incast,transfer_time=10ms,count=16"}, .compares = {"placement=packed,rail"}});
  EXPECT_EQ(run.plan.arms[0].jobs[0].work(), run.plan.arms[1].jobs[0].work());
}

TEST(RunCost, AnIterationHasTheStepLatencyWithoutAFabricToo) {
  Cluster cluster = hosts_under_one_leaf(3);
  cluster.fabric.reset();
  const CostedPlan run(cluster, {.jobs = {"ring-allreduce,size=12"}, .sets = {"step_latency=1ms"}});
  EXPECT_NEAR(period_of(run.plan.phases[0], run.plan.arms[0].jobs[0], run.expected.arms[0].jobs[0]),
              4e-3, 1e-6);
}

TEST(Forecast, ASteeredJobHasItsTimesBesideASteeredLibrary) {
  const Cluster cluster = SimulatedCluster("fat-tree:hosts=16,leaves=2,spines=4,rate=400Gbps").view;
  const CostedPlan run(cluster, {.jobs = {"nccl:alltoall,size=16MiB,placement=scattered",
                                          "ring-allreduce,size=16MiB"},
                                 .sets = {"paths=disjoint"}});
  EXPECT_FALSE(run.expected.arms[0].jobs[0].expected);
  EXPECT_TRUE(run.expected.arms[0].jobs[1].expected);
}

TEST(RunCost, MaxCountLimitsAShareAndYieldsToAGivenCount) {
  const Cluster cluster = hosts_under_one_leaf(40);
  const auto ranks_with = [&](std::vector<std::string> sets) {
    return CostedPlan(cluster, {.jobs = {"incast,size=1MiB,max_count=12"}, .sets = std::move(sets)})
        .plan.arms[0]
        .jobs[0]
        .workload.ranks;
  };
  EXPECT_EQ(ranks_with({}), 12);
  EXPECT_EQ(ranks_with({"count=50%"}), 12);
  EXPECT_EQ(ranks_with({"count=25%"}), 10);
  EXPECT_EQ(ranks_with({"count=30"}), 30);
}

TEST(RunCost, CountsQueuePairsAndWarnsOfWhatIsExcessive) {
  const Cluster cluster = hosts_under_one_leaf(40);
  const RunCost modest =
      CostedPlan(cluster, {.jobs = {"all-to-all,size=40MiB,flows=2,qps=3"}}).cost;
  EXPECT_EQ(modest.queue_pairs, 39 * 2 * 3);
  EXPECT_GE(modest.buffer_bytes, 79 * mebibyte);
  EXPECT_TRUE(modest.findings.empty());
  EXPECT_EQ(CostedPlan(cluster, {.jobs = {"reduce-scatter-incast,link_time=1s"}})
                .cost.findings.at(0)
                .code,
            codes::long_run);
  const ScenarioRequest tiny{.jobs = {"permutation,size=8"}, .sets = {"trials=100"}};
  EXPECT_EQ(CostedPlan(cluster, tiny).cost.findings.at(0).code, codes::large_record);
}

TEST(RunCostAtFullSize, TheIncastScenariosTakeMinutes) {
  const Cluster cluster =
      SimulatedCluster("rail-optimized:hosts=512,nics=8,radix=64,rate=400Gbps").view;
  for (const char* scenario : {"victim-flow", "three-jobs", "congestion"}) {
    const CostedPlan run(cluster, {.scenario = scenario});
    EXPECT_LT(run.expected.run_s + run.cost.setup_s, 600) << scenario;
    EXPECT_LT(run.cost.record_bytes, 2'000'000'000) << scenario;
  }
}

}  // namespace
}  // namespace crosstalk
