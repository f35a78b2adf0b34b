#include "plan/in_host.hpp"

#include "plan/planner.hpp"
#include "support/helpers.hpp"
#include "support/sample_transports.hpp"
#include "topology/formats/fabric_source.hpp"

namespace crosstalk {
namespace {

/// A plan and its forecast, on hosts of 8 × 400 Gb/s.
struct OnEightNics {
  OnEightNics(const std::string& fabric, const ScenarioRequest& request,
              const Conditions& conditions = {}) {
    launch_on_every_nic(cluster, std::make_shared<const Fabric>(load_fabric(
                                     fabric + ",nics=8,radix=64,rate=400Gbps", nullptr)));
    cluster.transports = sample_transports();
    cluster.automatic_transport = "verbs";
    Inputs inputs;
    plan = make_plan(request, cluster, inputs);
    skip_in_host(plan, cluster, jobs_to_skip(plan, cluster, conditions));
    expected = forecast(plan, cluster, conditions);
  }

  [[nodiscard]] const Job& job(int arm = 0) const { return plan.arms[arm].jobs[0]; }
  [[nodiscard]] double nic_load() const { return expected.arms[0].jobs[0].nic_load.value(); }
  [[nodiscard]] bool finds(FindingCode code) const {
    return std::ranges::count(expected.findings, code, &Finding::code) > 0;
  }

  Cluster cluster;
  Plan plan;
  Forecast expected;
};

TEST(InHost, AutoLoadsTheNicsThatOneCoresCopiesWouldLeaveIdle) {
  const std::string fabric = "rail-optimized:hosts=16,in-host=12GBps";
  const OnEightNics shipped(fabric, {.scenario = "wiring"});
  EXPECT_GT(shipped.nic_load(), 0.9);
  EXPECT_TRUE(shipped.finds(codes::in_host_skipped));
  EXPECT_FALSE(shipped.finds(codes::host_copy_limit) || shipped.finds(codes::forwarding_skipped));

  const OnEightNics own(fabric, {.jobs = {"allreduce,size=4GB"}});
  EXPECT_LT(own.nic_load(), 0.05);
  EXPECT_TRUE(own.finds(codes::host_copy_limit));
}

TEST(InHost, AutoCopiesWhereThatKeepsUpOrNothingElseWouldBeLeft) {
  EXPECT_FALSE(OnEightNics("rail-optimized:hosts=16,in-host=900GBps", {.scenario = "wiring"})
                   .finds(codes::in_host_skipped));
  EXPECT_FALSE(
      OnEightNics("rail-optimized:hosts=16,in-host=12GBps",
                  {.jobs = {"all-to-all,size=1GB,in_host=auto"}, .compares = {"ranks=0-7;4-11"}})
          .finds(codes::in_host_skipped));
}

TEST(InHost, AFindingGivesItsFiguresOnlyWhereAllItsArmsAgree) {
  const auto summaries = [](const char* compared) {
    const OnEightNics run("rail-optimized:hosts=16,in-host=12GBps",
                          {.jobs = {"allreduce,size=4GB"}, .compares = {compared}});
    std::vector<std::string> found;
    for (const Finding& finding : run.expected.findings)
      if (finding.code == codes::host_copy_limit) found.push_back(finding.summary);
    return found;
  };
  EXPECT_THAT(summaries("flows=1,2"), ElementsAre(HasSubstr("at 12.0 GB/s")));
  EXPECT_THAT(summaries("size=2GB,4GB"), ElementsAre(testing::Not(HasSubstr("GB/s"))));
}

TEST(InHost, SkippedForwardingIsNeverSilent) {
  for (const char* mode : {"in_host=auto", "in_host=skip"})
    EXPECT_TRUE(
        OnEightNics("rail-only:hosts=16,in-host=12GBps", {.scenario = "wiring", .sets = {mode}})
            .finds(codes::forwarding_skipped));
  EXPECT_FALSE(OnEightNics("rail-only:hosts=16,in-host=12GBps",
                           {.jobs = {"allreduce,size=4GB,in_host=skip"}, .sets = {"routing=rail"}})
                   .finds(codes::forwarding_skipped));
}

TEST(InHost, AJobSkipsInAllArmsThoughTheRateMeasuredInOneWouldDo) {
  const OnEightNics run("rail-optimized:hosts=4",
                        {.jobs = {"allreduce,size=4GB,in_host=auto"}, .compares = {"flows=1,2"}},
                        {.in_host_rates = {Rate{8e12}, Rate{1e11}}});
  EXPECT_TRUE(run.job(0).skips_in_host());
  EXPECT_EQ(run.job(0).work(), run.job(1).work());
}

TEST(InHost, CopyLaunchesThatLimitAJobAreFlaggedOrSkipped) {
  const auto with = [](const char* mode, double launches_s) {
    return OnEightNics("rail-optimized:hosts=16,in-host=900GBps",
                       {.jobs = {"allreduce,size=128MiB,memory=cuda"}, .sets = {mode}},
                       {.launch_times_s = {launches_s}});
  };
  EXPECT_FALSE(with("in_host=copy", 1e-4).finds(codes::copy_launch_limit));
  EXPECT_TRUE(with("in_host=copy", 1e-3).finds(codes::copy_launch_limit));
  const OnEightNics skipped = with("in_host=auto", 1e-3);
  EXPECT_TRUE(skipped.finds(codes::in_host_skipped) && !skipped.finds(codes::copy_launch_limit));
}

TEST(InHost, SkippingLeavesWhatCrossesNicsAndNothingElse) {
  const OnEightNics run("rail-optimized:hosts=3", {.jobs = {"allreduce,size=96MB,in_host=skip"}});
  Bytes between_hosts = 0;
  Bytes added = 0;
  for (const Step& step : run.job().timed_schedule(9).steps) {
    if (step.kind == Step::Kind::reduce) added += step.range.size;
    if (step.kind == Step::Kind::send && step.peer / 8 != 1) between_hosts += step.range.size;
    EXPECT_TRUE(!step.is_message() || step.peer / 8 != 1 || step.range.size == 0);
  }
  EXPECT_EQ(between_hosts, 2 * 8'000'000);
  EXPECT_EQ(added, 8'000'000);
}

TEST(InHost, GpuCopiesStayFewOn512Hosts) {
  const auto copies_from = [](const std::string& memory) {
    const OnEightNics run("rail-only:hosts=64", {.jobs = {"allreduce,size=4GB,memory=" + memory}});
    Workload work = run.job().workload;
    work.ranks = 4096;
    return std::ranges::count_if(
        run.job().pattern->schedule(work, 803).steps,
        [](const Step& step) { return step.kind == Step::Kind::send && step.peer / 8 == 100; });
  };
  EXPECT_EQ(copies_from("host"), 56 * 512);
  EXPECT_LE(copies_from("cuda"), 2 * 7 * 18);
}

TEST(InHost, WhatCannotBeDoneIsRefused) {
  const auto refusal_of = [](const char* job) {
    return refusal([&] { OnEightNics("rail-optimized:hosts=2", {.jobs = {job}}); });
  };
  EXPECT_THAT(refusal_of("incast,size=1M,ranks=0-7,in_host=skip"), HasSubstr("on one host"));
  EXPECT_THAT(refusal_of("mpi:allreduce,size=1M,in_host=skip"), HasSubstr("cannot skip"));
  EXPECT_THAT(refusal_of("incast,size=1M,in_host=no"), HasSubstr("skip"));
  EXPECT_THAT(refusal_of("incast,size=1M,qps=2,transport=tcp"), HasSubstr("queue pairs"));
  EXPECT_THAT(refusal_of("incast,size=1M,qps=2,paths=native"), HasSubstr("use flows"));
}

}  // namespace
}  // namespace crosstalk
