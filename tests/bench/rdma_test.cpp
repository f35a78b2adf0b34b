#include "bench/host/nics.hpp"
#include "bench/host/rdma_rules.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

TEST(Gids, TheRoutableRoceV2OneIsChosenFromAnMlx5Table) {
  const ScratchFolder sysfs;
  const std::string folder = "class/infiniband/mlx5_0/ports/1/";
  sysfs.write(folder + "state", "4: ACTIVE");
  sysfs.write(folder + "link_layer", "Ethernet");
  for (int index = 0; index < 4; ++index) {
    const std::string name = std::to_string(index);
    sysfs.write(fmt::format("{}gids/{}", folder, name),
                index < 2 ? "fe80:0000:0000:0000:0a00:27ff:fe00:0001"
                          : "0000:0000:0000:0000:0000:ffff:0a00:0007");
    sysfs.write(fmt::format("{}gid_attrs/types/{}", folder, name),
                index % 2 == 0 ? "IB/RoCE v1" : "RoCE v2");
    sysfs.write(fmt::format("{}gid_attrs/ndevs/{}", folder, name), "bond0");
  }
  sysfs.write(folder + "gids/4", "0000:0000:0000:0000:0000:0000:0000:0000");
  const ScopedVariable root("CROSSTALK_SYSFS", sysfs.path());
  const std::vector<RdmaPort> ports = list_rdma_ports();

  ASSERT_EQ(ports.size(), 1U);
  EXPECT_EQ(describe_gid(ports[0], choose_gid(ports[0])), "GID 3 (RoCE v2, 10.0.0.7 on bond0)");
  EXPECT_EQ(choose_gid(find_nic("mlx5_0:1:1", {}, ports).rdma.value()).index, 1);
  EXPECT_THAT(refusal([&] { choose_gid(ports[0], 4); }), HasSubstr("has no GID 4"));
}

TEST(Partitions, TheKeyIsOneOfFullMembershipThatThePortsShare) {
  RdmaPort port{.device = "mlx5_0", .pkeys = {0x7fff, 0x8012, 0, 0x8034, 0x0056}};
  EXPECT_EQ(choose_pkey(port), 1);
  EXPECT_EQ(choose_pkey(port, 0x34), 3);
  for (const int key : {0x8056, 0x8099})
    EXPECT_THAT(refusal([&] { choose_pkey(port, key); }), HasSubstr("0x8012 at index 1"));
  port.named_pkey = 3;
  EXPECT_EQ(choose_pkey(port), 3);

  RdmaPort manager{.device = "mlx5_0", .pkeys = {0xffff, 0x8012}};
  manager.usual_pkey = commonest_partition({full_memberships(manager), full_memberships(port)});
  EXPECT_EQ(choose_pkey(manager), 1);
}

TEST(TrafficClasses, NcclsVariablesComeBeforeThePortsPfc) {
  const DcbState dcb{.pfc_enabled = 1 << 3, .priority_of_dscp = {{26, 3}, {48, 6}}};
  EXPECT_EQ(default_classes({{{"NCCL_IB_TC", "192"}}}, dcb).traffic_class, 192);
  EXPECT_EQ(default_classes({}, dcb).traffic_class, 106);
  EXPECT_EQ(default_classes({}, DcbState{}).traffic_class, std::nullopt);
  EXPECT_EQ(priority_of(dcb, 192, 3), 6);
  EXPECT_EQ(priority_of(dcb, 0, 3), 0);
  EXPECT_EQ(priority_of(DcbState{}, 106, 5), 5);
}

TEST(AckTimeout, RetriesOutlastHalfOfTheTimeoutAndEndWithinIt) {
  for (const Duration timeout : {1s, 8s, 30s}) {
    const Duration retrying =
        Duration(4096LL << ack_timeout_exponent(timeout)) * (rdma_retries + 1);
    EXPECT_GT(retrying, timeout / 2);
    EXPECT_LE(retrying, timeout);
  }
  EXPECT_EQ(ack_timeout_exponent(600s), 20);
}

}  // namespace
}  // namespace crosstalk
