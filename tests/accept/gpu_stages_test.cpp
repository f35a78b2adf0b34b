#include "core/text.hpp"
#include "support/helpers.hpp"
#include "support/simulated_cluster.hpp"

namespace crosstalk {
namespace {

constexpr const char* gpu_hosts = "rail-optimized:hosts=8,nics=4,radix=16,rate=400Gbps";

std::vector<std::string> error_texts(const Verdict& verdict) {
  std::vector<std::string> errors;
  for (const Finding& finding : verdict.findings)
    if (finding.severity == Severity::error) errors.push_back(format_finding(finding));
  return errors;
}

std::set<int> senders_from_gpus(const Verdict& verdict) {
  std::set<int> ranks;
  for (const PairRow& row : verdict.pairs)
    if (row.test == "gpu") ranks.insert(row.source);
  return ranks;
}

TEST(AcceptGpus, OneThatIsBusyIsNamedAndAllOthersAreTested) {
  SimulatedCluster cluster(gpu_hosts);
  cluster.gpu_faults[3 * 4 + 1] = "busy";
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(error_texts(verdict),
              ElementsAre(HasSubstr("[gpu-unusable] h3: GPU 0000:11:00.0 cannot be used: busy")));
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre("h3"));
  EXPECT_EQ(senders_from_gpus(verdict).size(), 31);
  EXPECT_EQ(cluster.nccl_ranks.size(), 31);
}

TEST(AcceptGpus, AFaultOfEveryHostKeepsItsCodeAndItsCause) {
  SimulatedCluster cluster(gpu_hosts);
  for (int rank = 0; rank < cluster.view.ranks(); ++rank) {
    cluster.view.rank_rows[rank].gpu.reset();
    cluster.gpu_faults[rank] = "not ready";
  }
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(error_texts(verdict),
              ElementsAre(AllOf(HasSubstr("[gpu-unusable]"), HasSubstr("not ready"))));
  EXPECT_EQ(verdict.links_covered, verdict.links);
}

TEST(AcceptGpus, SixteenPortsForEightGpusPassWithNcclOnEachGpuOnce) {
  SimulatedCluster cluster("rail-optimized:hosts=4,nics=16,radix=16,rate=200Gbps");
  for (int rank = 0; rank < cluster.view.ranks(); ++rank)
    cluster.view.rank_rows[rank].gpu = cluster.view.rank_rows[rank % 8].gpu;
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(error_texts(verdict), testing::IsEmpty());
  EXPECT_EQ(senders_from_gpus(verdict).size(), 64);
  EXPECT_EQ(cluster.nccl_ranks.size(), 32);

  cluster.gpu_faults[2] = "busy";
  EXPECT_FALSE(senders_from_gpus(cluster.accept()).contains(10));
  EXPECT_EQ(cluster.nccl_ranks.size(), 31);
}

TEST(AcceptGpus, NcclsFailureNamesTheRankWithAReasonAndNotThoseThatWaited) {
  SimulatedCluster cluster(gpu_hosts);
  for (int rank = 0; rank < cluster.view.ranks(); ++rank)
    cluster.nccl_failures[rank] = {"waited", true};
  cluster.nccl_failures[21] = {"no socket interface"};
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(error_texts(verdict),
              ElementsAre(AllOf(HasSubstr("[nccl-failed]"), HasSubstr("rank 21"),
                                HasSubstr("no socket interface"), Not(HasSubstr("waited")))));
  EXPECT_THAT(verdict.hosts_to_drain(), testing::IsEmpty());
  EXPECT_TRUE(cluster.collectives);
}

TEST(AcceptGpus, NcclKeepsOffTheHostsOfADeadLeaf) {
  SimulatedCluster cluster("fat-tree:hosts=8,leaves=4,spines=2,rate=400Gbps",
                           {.faults = {"down:leaf1"}});
  EXPECT_THAT(cluster.accept().hosts_to_drain(), testing::IsEmpty());
  EXPECT_THAT(cluster.nccl_ranks, ElementsAre(0, 1, 4, 5, 6, 7));
}

TEST(AcceptGpus, NcclThatHangsEndsWithTheBudget) {
  SimulatedCluster cluster(gpu_hosts);
  cluster.nccl_failures[0] = {"waited", true};
  const Verdict verdict = cluster.accept({}, {.budget = std::chrono::seconds(100)});
  EXPECT_NEAR(verdict.seconds, 100, 1);
  EXPECT_THAT(error_texts(verdict), ElementsAre(HasSubstr("budget-spent")));
  EXPECT_THAT(verdict.untested, testing::Contains("NCCL, because the budget ran out"));
}

}  // namespace
}  // namespace crosstalk
