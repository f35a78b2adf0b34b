#include "bench/checks/host_comparison.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

std::vector<HostSummary> healthy_summaries(int count, int rails = 8) {
  std::vector<HostSummary> hosts(count);
  for (int host = 0; host < count; ++host) {
    hosts[host].name = fmt::format("n{}", host);
    for (int rail = 0; rail < rails; ++rail)
      hosts[host].rails.push_back({fmt::format("mlx5_{}:1", rail), "", Rate{400e9}, true});
  }
  return hosts;
}

std::set<std::string> hosts_blamed_by(const std::vector<Finding>& findings) {
  std::set<std::string> hosts;
  for (const Finding& finding : findings)
    for (const Subject& subject : finding.subjects)
      if (!subject.host.empty()) hosts.insert(subject.host);
  return hosts;
}

TEST(HostComparison, ARailThatIsDownEverywhereIsNamedAndOnlyAnotherFaultDrainsAHost) {
  auto hosts = healthy_summaries(512);
  EXPECT_THAT(find_dead_ports(hosts), ElementsAre());
  for (HostSummary& host : hosts) host.rails[3].fault = "down (polling)";
  hosts[40].rails[6].fault = "down (polling)";
  const std::vector<Finding> findings = find_dead_ports(hosts);
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].summary,
            "Rail 3 (mlx5_3:1), on all 512 hosts: the port is down (polling).");
  EXPECT_THAT(hosts_blamed_by(findings), ElementsAre("n40"));
}

TEST(HostComparison, TheSlowerPortsAreBlamedEvenWhereTheyAreMost) {
  auto hosts = healthy_summaries(1, 4);
  for (const int rail : {0, 1, 3}) hosts[0].rails[rail].rate = Rate{200e9};
  const std::vector<Finding> findings = compare_rates(hosts);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_THAT(names_of(findings[0].subjects),
              ElementsAre("n0/mlx5_0:1", "n0/mlx5_1:1", "n0/mlx5_3:1"));
}

TEST(HostComparison, OneFasterPortDoesNotCondemnTheCluster) {
  auto hosts = healthy_summaries(512);
  hosts[9].rails[0].rate = Rate{800e9};
  EXPECT_THAT(hosts_blamed_by(compare_rates(hosts)), ElementsAre("n9"));
}

TEST(HostComparison, PortsWithNoRankAreNamedAndNoHostIsBlamed) {
  auto hosts = healthy_summaries(2, 2);
  EXPECT_THAT(find_untested_ports(hosts), ElementsAre());
  hosts[1].rails[1].has_rank = false;
  EXPECT_THAT(find_untested_ports(hosts).at(0).subjects,
              ElementsAre(Subject::of_nic("n1/mlx5_1:1", "")));
}

TEST(HostComparison, OnlyASettingThatNcclsRanksMustShareIsAnError) {
  const auto found_with = [](int host, const std::string& variable) {
    auto hosts = healthy_summaries(3);
    hosts[host].settings.values[variable] = "1";
    return compare_settings(hosts);
  };
  EXPECT_EQ(found_with(1, "NCCL_ALGO").at(0).severity, Severity::error);
  EXPECT_THAT(hosts_blamed_by(found_with(1, "NCCL_ALGO")), ElementsAre("n1"));
  EXPECT_THAT(hosts_blamed_by(found_with(0, "NCCL_ALGO")), ElementsAre());
  for (const char* variable : {"NCCL_IB_HCA", "NCCL_DEBUG", "UCX_TLS", "OMPI_MCA_pml"})
    EXPECT_EQ(found_with(1, variable).at(0).severity, Severity::warning) << variable;
  EXPECT_THAT(found_with(1, "NCCL_HOSTID"), ElementsAre());
}

}  // namespace
}  // namespace crosstalk
