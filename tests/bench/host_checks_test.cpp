#include "bench/checks/host_checks.hpp"

#include "bench/host/affinity.hpp"
#include "bench/setup/rank_report.hpp"
#include "stand_in_host.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

RdmaPort roce_port(const std::string& device, const std::string& pci,
                   const std::string& driver = "mlx5_core") {
  return {.device = device,
          .driver = driver,
          .pci = pci,
          .state = "active",
          .is_ethernet = true,
          .rate = Rate{400e9}};
}

TEST(HostChecks, HostsWithTheSameTroubleAreNamedInOneFinding) {
  std::vector<Checkup> checkups(3);
  for (std::size_t index = 0; index < checkups.size(); ++index) {
    StandInHost host({roce_port("mlx5_0", "a1")});
    if (index > 0) host.memlock = 64 * kibibyte;
    check_host({checkups[index], Subject::of_host(fmt::format("n{}", index))}, host);
  }
  const std::vector<Finding> findings = merge_checkups(checkups).findings;
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].code, codes::memlock_low);
  EXPECT_THAT(findings[0].summary,
              testing::StartsWith("n1, n2: locked memory is capped at 64 KiB"));
  EXPECT_EQ(findings[1].code, codes::config_mismatch);
  EXPECT_THAT(findings[1].subjects, ElementsAre(Subject::of_host("n0")));
}

TEST(HostChecks, EachGpuGetsTheNicOnItsSwitchAndAnotherIsFoundFar) {
  const StandInHost host({roce_port("mlx5_0", "a1"), roce_port("mlx5_1", "b1")});
  const std::vector nics{nic_on(host.ports[0], {}), nic_on(host.ports[1], {})};
  EXPECT_THAT(nearest_nics(host, {{{}, "b0"}, {{}, "a0"}}, nics), ElementsAre(1, 0));
  Checkup checkup;
  for (const Nic& nic : nics)
    check_gpu_affinity({checkup, Subject::of_host("n1")}, host,
                       {.gpu = {.visible = 2, .pci = "b0"}, .nic = nic});
  ASSERT_EQ(checkup.findings.size(), 1);
  EXPECT_EQ(checkup.findings[0].code, codes::gpu_far);
  EXPECT_THAT(checkup.findings[0].subjects, ElementsAre(Subject::of_nic("n1/mlx5_0:1", "n1")));
}

/// Two hosts with a rank on each of `ports`.
ClusterView launch_with(const std::vector<RdmaPort>& ports) {
  std::vector<RankReport> reports;
  for (const char* name : {"n0", "n1"}) {
    StandInHost host(ports);
    host.host = name;
    const int first = static_cast<int>(reports.size());
    for (const RdmaPort& port : ports)
      reports.push_back(report_of(host, {.nic = nic_on(port, {})}, first));
    if (ports.empty())
      reports.push_back(report_of(host, {.nic = {.name = "eth0", .is_up = true}}, first));
  }
  return view_of(reports, {});
}

TEST(ClusterView, TheRanksReportsGiveTheHostsAndWhatAutoMeans) {
  const ClusterView roce = launch_with({roce_port("mlx5_0", "a1"), roce_port("mlx5_1", "b1")});
  EXPECT_THAT(roce.hosts, ElementsAre("n0", "n1"));
  EXPECT_THAT(roce.host_of_rank, ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(roce.nic_of_rank, ElementsAre(0, 1, 0, 1));
  EXPECT_EQ(roce.link_rate, Rate{400e9});
  EXPECT_EQ(roce.automatic_transport, "verbs");
  EXPECT_TRUE(roce.labels_set_source_ports);

  EXPECT_FALSE(launch_with({roce_port("bnxt_re0", "a1", "bnxt_en")}).labels_set_source_ports);
  EXPECT_EQ(
      launch_with({{.device = "efa_0", .state = "active", .has_rc = false}}).automatic_transport,
      "mpi");
  EXPECT_EQ(launch_with({}).automatic_transport, "tcp");
}

}  // namespace

}  // namespace crosstalk
