#include "plan/planner.hpp"

#include <set>

#include "core/lists.hpp"
#include "plan/priority.hpp"
#include "support/helpers.hpp"
#include "support/sample_transports.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

Cluster cluster_of(int hosts, int ranks_per_host = 1) {
  Cluster cluster{.link_rate = Rate{200e6},
                  .transports = sample_transports(),
                  .automatic_transport = "tcp",
                  .automatic_transport_reason = "of the test"};
  for (int host = 0; host < hosts; ++host) {
    cluster.hosts.push_back(fmt::format("node{:02}.example.org", host));
    cluster.host_of_rank.insert(cluster.host_of_rank.end(), ranks_per_host, host);
  }
  return cluster;
}

Plan plan_text(const std::string& text, std::vector<std::string> sets = {},
               const Cluster& cluster = cluster_of(8)) {
  Inputs inputs(Inputs::Files{{"in/s.toml", text}, {"in/m.csv", "0,1,5\n1,2,7"}});
  return make_plan({.scenario = "in/s.toml", .sets = std::move(sets)}, cluster, inputs);
}

Plan plan_request(const ScenarioRequest& request, const Cluster& cluster = cluster_of(8)) {
  Inputs inputs;
  return make_plan(request, cluster, inputs);
}

std::vector<std::string> ranks_of(const Plan& plan) {
  std::vector<std::string> lists;
  for (const Job& job : plan.arms[0].jobs) lists.push_back(format_rank_list(job.ranks));
  return lists;
}

std::vector<std::string> arm_names(const Plan& plan) {
  std::vector<std::string> names;
  names.reserve(plan.arms.size());
  for (const Arm& arm : plan.arms) names.push_back(arm.name);
  return names;
}

const std::string two_jobs = R"([[job]]
name = "gpt"
pattern = "ring-allreduce"
size = "4MiB"
compute = "100ms"
ranks = "0-1,4-5"
[[job]]
name = "noise"
pattern = "incast"
size = 1000
ranks = [6, 2, 3]
background = true
)";

TEST(Planner, ResolvesAScenario) {
  const Plan plan = plan_text(
      "trials = 2\nduration = \"3s\"\nflows = 2\nmemory = \"host\"\n"
      "priority = \"none\"\nrouting = \"direct\"\ntraffic_class = 106\n" +
      two_jobs + "flows = 4");
  ASSERT_THAT(arm_names(plan), ElementsAre("default"));
  const Job& gpt = plan.arms[0].jobs[0];
  EXPECT_EQ(plan.arms[0].timing.duration, 3s);
  EXPECT_EQ(gpt.workload.size, 4 * mebibyte);
  EXPECT_EQ(gpt.compute, 100ms);
  EXPECT_EQ(gpt.transport.paths, Paths::hash);
  EXPECT_EQ(gpt.transport.traffic_class, 106);
  EXPECT_EQ(gpt.transport.flows, 2);
  EXPECT_EQ(plan.arms[0].jobs[1].transport.flows, 4);
  EXPECT_THAT(ranks_of(plan), ElementsAre("0-1,4-5", "6,2-3"));
  EXPECT_THAT(plan.notes.at(0).summary, HasSubstr("tcp, because of the test"));
}

TEST(Planner, OnlyMeasuredJobsRunAloneAndALoneJobHasNoTogether) {
  const auto phases = [](const Plan& plan) {
    std::multiset<int> alone;
    for (const Phase& phase : plan.phases) alone.insert(phase.alone.value_or(-1));
    return alone;
  };
  EXPECT_THAT(phases(plan_text(two_jobs, {"trials=2"})), ElementsAre(-1, -1, 0, 0));
  EXPECT_THAT(phases(plan_request({.jobs = {"incast,size=1"}, .sets = {"trials=2"}})),
              ElementsAre(0, 0));
  EXPECT_THAT(
      phases(plan_request({.jobs = {"incast,size=1,background=true"}, .sets = {"trials=1"}})),
      ElementsAre(-1));
}

TEST(Planner, EachTrialHasEveryPhaseInItsOwnSeededOrder) {
  const auto orders = [](const std::string& seed) {
    std::vector<std::string> by_trial(10);
    for (const Phase& phase :
         plan_text(two_jobs + "[compare]\nflows = [1, 2]", {"trials=10", seed}).phases)
      by_trial[phase.trial] += static_cast<char>('a' + 2 * phase.arm + (phase.alone ? 1 : 0));
    return by_trial;
  };
  const auto first = orders("seed=1");
  for (const std::string& order : first)
    EXPECT_TRUE(std::ranges::is_permutation(order, std::string("abcd")));
  EXPECT_GT(std::set(first.begin(), first.end()).size(), 3);
  EXPECT_EQ(first, orders("seed=1"));
  EXPECT_NE(first, orders("seed=2"));
}

TEST(Planner, ArmsFollowFileOrderWithTheLastKeyFastest) {
  const std::string text = two_jobs + R"([compare]
gpt.size = ["1M", "2M"]
transport = ["tcp", "mpi"]
"gpt.compute" = ["1ms"])";
  const Plan plan = plan_text(text);
  EXPECT_THAT(arm_names(plan), ElementsAre("gpt.size=1M,transport=tcp,gpt.compute=1ms",
                                           "gpt.size=1M,transport=mpi,gpt.compute=1ms",
                                           "gpt.size=2M,transport=tcp,gpt.compute=1ms",
                                           "gpt.size=2M,transport=mpi,gpt.compute=1ms"));
  EXPECT_EQ(plan.arms[3].jobs[0].workload.size, 2 * mebibyte);
  EXPECT_EQ(plan.arms[3].jobs[0].transport.paths, Paths::native);

  const Plan fixed = plan_text(text, {"gpt.size=7", "gpt.compute=0"});
  EXPECT_THAT(arm_names(fixed), ElementsAre("transport=tcp", "transport=mpi"));
  EXPECT_EQ(fixed.arms[1].jobs[0].workload.size, 7);
}

TEST(Planner, JobsAndSweepsCanBeFlags) {
  const Plan plan =
      plan_request({.jobs = {"incast,ranks=7,0-1", "incast", "pattern=pipeline,name=p"},
                    .compares = {"size=1k,2k"},
                    .sets = {"p.size=5"}});
  EXPECT_THAT(arm_names(plan), ElementsAre("size=1k", "size=2k"));
  EXPECT_THAT(ranks_of(plan), ElementsAre("7,0-1", "2-3", "4-6"));
  EXPECT_EQ(plan.arms[1].jobs[1].name, "incast-2");
  EXPECT_EQ(plan.arms[1].jobs[1].workload.size, 2048);
  EXPECT_EQ(plan.arms[1].jobs[2].workload.size, 5);
}

TEST(Planner, ASetKeyFixesOneThatIsComparedUnderAnotherName) {
  const Plan plan = plan_request({.jobs = {"incast", "incast", "incast"},
                                  .compares = {"link_time=1ms,2ms"},
                                  .sets = {"size=4MiB"}});
  ASSERT_EQ(plan.arms.size(), 1);
  EXPECT_EQ(plan.arms[0].jobs[2].name, "incast-3");
  EXPECT_EQ(plan.arms[0].jobs[2].workload.size, 4 * mebibyte);
}

TEST(Planner, HostsGiveAllTheirRanks) {
  EXPECT_THAT(
      ranks_of(plan_request({.jobs = {"incast,size=1,hosts=node[02,00]"}}, cluster_of(3, 2))),
      ElementsAre("4-5,0-1"));
}

TEST(Planner, AMatrixIsFoundBesideItsScenario) {
  const Plan plan = plan_text("[[job]]\npattern = \"matrix\"\nmatrix = \"m.csv\"");
  EXPECT_EQ(plan.arms[0].jobs[0].workload.size, 12);
}

TEST(Planner, ALibraryCollectiveUsesMpiWhateverTheDefault) {
  const Plan plan = plan_request({.jobs = {"mpi:allreduce,size=4"}, .sets = {"transport=tcp"}});
  EXPECT_EQ(plan.arms[0].jobs[0].transport.traits.name, "mpi");
}

TEST(Planner, ATransportsTraitsDecideWhateverItIsCalled) {
  Cluster cluster = cluster_of(1, 2);
  for (TransportTraits& transport : cluster.transports) transport.name += "-2";
  cluster.automatic_transport = "verbs-2";
  const auto transport_of = [&](const char* job) {
    return plan_request({.jobs = {job}}, cluster).arms[0].jobs[0].transport;
  };
  EXPECT_EQ(transport_of("incast,size=1").traits.name, "shm-2");
  EXPECT_EQ(transport_of("incast,size=1,qps=2").traits.name, "verbs-2");
  EXPECT_THAT(refusal([&] { transport_of("incast,size=1,transport=nccl-2"); }),
              HasSubstr("only its own collectives"));
}

TEST(Planner, NcclRunsOnGpuMemory) {
  EXPECT_EQ(plan_request({.jobs = {"nccl:allreduce,size=4"}}).arms[0].jobs[0].transport.memory,
            Memory::cuda);
  EXPECT_THAT(refusal([] { plan_request({.jobs = {"nccl:allreduce,size=4,memory=host"}}); }),
              HasSubstr("only on GPU memory"));
}

TEST(Protocols, HaveTheRecordsNames) {
  for (const auto& [protocol, name] : {std::pair{Protocol::rdma, "rdma"},
                                       {Protocol::tcp, "tcp"},
                                       {Protocol::library, "library"},
                                       {Protocol::memory, "memory"}}) {
    EXPECT_EQ(name_of(protocol), name);
    EXPECT_EQ(parse_protocol(name), protocol);
  }
}

std::vector<std::string> requested_names(const ScenarioRequest& request) {
  std::vector<std::string> names;
  for (const TransportTraits& transport : requested_transports(request, sample_transports()))
    names.push_back(transport.name);
  return names;
}

TEST(RequestedTransports, AJobsNameAndAutoAskForNone) {
  EXPECT_THAT(requested_names({.jobs = {"allreduce,name=mpi-train,transport=tcp"}}),
              ElementsAre("tcp"));
  EXPECT_THAT(requested_names({.jobs = {"incast,name=mpi", "incast,transport=auto"}}),
              testing::IsEmpty());
  EXPECT_THAT(requested_names({.scenario = "interference"}), testing::IsEmpty());
}

TEST(RequestedTransports, FlagsAndAJobsOwnKeyCount) {
  EXPECT_THAT(requested_names({.scenario = "interference", .sets = {"transport=MPI"}}),
              ElementsAre("mpi"));
  EXPECT_THAT(requested_names({.scenario = "interference", .compares = {"transport=tcp,auto,mpi"}}),
              ElementsAre("mpi", "tcp"));
  EXPECT_THAT(requested_names({.scenario = "interference", .sets = {"bert.transport=mpi"}}),
              ElementsAre("mpi"));
  EXPECT_THAT(
      requested_names({.jobs = {"incast,transport=mpi", "incast"}, .sets = {"transport=verbs"}}),
      ElementsAre("verbs", "mpi"));
}

TEST(RequestedTransports, AValueThatIsOverriddenDoesNotCount) {
  EXPECT_THAT(
      requested_names(
          {.jobs = {"incast"}, .compares = {"transport=mpi,verbs"}, .sets = {"transport=tcp"}}),
      ElementsAre("tcp"));
  EXPECT_THAT(requested_names({.jobs = {"incast,transport=mpi"}, .sets = {"incast.transport=tcp"}}),
              ElementsAre("tcp"));
}

TEST(RequestedTransports, ACollectiveAsksForItsLibrary) {
  EXPECT_THAT(requested_names({.jobs = {"mpi:allreduce"}, .sets = {"transport=tcp"}}),
              ElementsAre("mpi"));
  EXPECT_THAT(
      requested_names({.jobs = {"name=j"}, .compares = {"pattern=allreduce,nccl:alltoall"}}),
      ElementsAre("nccl"));
}

TEST(RequestedTransports, AnUnknownOneIsRefused) {
  EXPECT_THAT(refusal([] { requested_names({.jobs = {"incast,transport=verb"}}); }),
              HasSubstr("did you mean 'verbs'"));
}

TEST(Shipped, ScenariosScaleToTheLaunchAndShareNoHost) {
  EXPECT_THAT(ranks_of(plan_request({"interference"})), ElementsAre("0-1,3-5,7", "2,6"));
  EXPECT_THAT(ranks_of(plan_request({"interference"}, cluster_of(4, 8))),
              ElementsAre("0-7,16-23", "8-15,24-31"));
  EXPECT_THAT(ranks_of(plan_request({"three-jobs"}, cluster_of(6))),
              ElementsAre("1,4", "2,5", "0,3"));
  for (const char* name : {"interference", "three-jobs"})
    for (int hosts = 6; hosts <= 40; ++hosts) {
      std::size_t used = 0;
      const Plan plan = plan_request({name}, cluster_of(hosts, 2));
      for (const Job& job : plan.arms[0].jobs) {
        used += job.ranks.size();
        for (const int rank : job.ranks) EXPECT_THAT(job.ranks, testing::Contains(rank ^ 1));
      }
      EXPECT_EQ(used, 2 * hosts);
    }
}

TEST(Shipped, SizesScaleToTheLinkRate) {
  const auto size_at = [](const std::string& rate) {
    return plan_request({.scenario = "three-jobs", .sets = {"link_rate=" + rate}})
        .arms[0]
        .jobs[0]
        .workload.size;
  };
  EXPECT_EQ(size_at("200Mbps"), 1'000'000);
  EXPECT_EQ(size_at("400Gbps"), 2'000'000'000);
}

TEST(Planner, BadInputGetsItsPlaceCauseAndFix) {
  const std::string job = "[[job]]\npattern = \"incast\"\nsize = 1\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"trails = 3\n" + job, "s.toml:1: unknown key 'trails'; did you mean 'trials'"},
      {job + "compute = \"4MB\"", "s.toml:4: compute: '4MB' has no unit of time; use"},
      {job + "duration = \"1s\"", "s.toml:4: duration holds for all jobs; put it above"},
      {"size = 1\n" + job, "s.toml:1: size belongs to one job"},
      {job + "ranks = \"0-3\"\n" + job + "ranks = \"3-4\"",
       "s.toml:8: ranks: rank 3 is already in job incast"},
      {job + "ranks = \"0-8\"", "s.toml:4: ranks: rank 8 is missing from this launch of 8 ranks"},
      {job + "ranks = \"1,1\"", "listed twice"},
      {job + "ranks = 1", "has one rank"},
      {job + "hosts = \"node[07-08]\"", "s.toml:4: hosts: no rank was launched on node08"},
      {job + "count = 9", "needs 9 ranks"},
      {job + "count = 2\nranks = \"0-1\"",
       "s.toml:5: ranks repeats what count says at in/s.toml:4"},
      {job + "jitter = \"1ms\"", "more than the compute time"},
      {job + "reduce = true", "nothing to reduce"},
      {job + "transport = \"mpi\"\npaths = \"hash\"",
       "s.toml:5: paths: job incast runs over mpi, which cannot"},
      {job + "transport = \"mpi\"\nflows = 2", "s.toml:5: flows:"},
      {job + "service_level = 3", "s.toml:4: service_level:"},
      {job + "[compare]\ntrials = [1, 2]", "s.toml:5: trials cannot be compared"},
      {job + "[compare]\nflows = 2", "takes a list"},
      {job + "[compare]\nincst.size = [2]", "did you mean 'incast'"},
      {job + "flows = 1\n[compare]\nflows = [1, 2]", "would change nothing"},
      {"[[job]]\npattern = \"incast\"\nsize = [1, 2]", "move the list under [compare]"},
      {"[[job]]\npattern = \"incast\"\nsize = 4MiB", "s.toml:3: "},
      {"[[job]]\npattern = \"incast\"", "s.toml:1: job incast has no size"},
      {"[[job]]\npattern = \"alltoall\"", "did you mean 'all-to-all'"},
      {"[job]\npattern = \"incast\"", "double brackets"},
      {"", "there is no job"}};
  for (const auto& each : cases)
    EXPECT_THAT(refusal([&] { plan_text(each.first); }), HasSubstr(each.second));
}

TEST(Priority, JobsShareAClassWhereLeastIsAtStake) {
  EXPECT_THAT(squeeze_into_classes(std::array{9.0, 5.0, 1.0}, 8), ElementsAre(0, 1, 2));
  EXPECT_THAT(squeeze_into_classes(std::array{100.0, 3.0, 2.0, 1.0}, 2), ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(squeeze_into_classes(std::array{4.0, 4.0, 1.0}, 3), ElementsAre(0, 0, 1));
}

TEST(Priority, TheMostGpuTimeForItsLinkTimeGetsTheFirstClass) {
  ScenarioRequest request{
      .jobs = {"pipeline,size=1M,compute=1s,gpus=8", "pipeline,size=4M,compute=1s,gpus=64"},
      .sets = {"priority=intensity"}};
  EXPECT_THAT(refusal([&] { plan_request(request); }), HasSubstr("--set classes="));
  request.sets.emplace_back("classes=138,106");
  const Plan plan = plan_request(request);
  EXPECT_EQ(plan.arms[0].jobs[0].transport.traffic_class, 106);
  EXPECT_EQ(plan.arms[0].jobs[1].transport.traffic_class, 138);
}

}  // namespace
}  // namespace crosstalk
