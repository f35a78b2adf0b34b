#include "bench/checks/nic_checks.hpp"

#include "bench/host/system_inventory.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

std::vector<FindingCode> codes_of(const Checkup& checkup) {
  std::vector<FindingCode> found(checkup.findings.size());
  std::ranges::transform(checkup.findings, found.begin(), &Finding::code);
  return found;
}

const Nic roce{.name = "eth2",
               .rate = Rate{400e9},
               .is_up = true,
               .rdma = RdmaPort{.device = "written_0",
                                .driver = "mlx5_core",
                                .is_ethernet = true,
                                .gids = {{.bytes = {0x20, 1}, .is_roce_v2 = true}}}};

TEST(NicChecks, PayloadOnAPriorityWithoutPfcIsFoundOnlyWhereAnotherHasIt) {
  const auto found_with = [](std::uint8_t pfc, int traffic_class) {
    Checkup checkup;
    check_transport_options(
        {checkup, Subject::of_host("n1")}, roce,
        {.dcb = DcbState{.pfc_enabled = pfc, .priority_of_dscp = {{26, 3}}}},
        {.traits = {.protocol = Protocol::rdma}, .traffic_class = traffic_class});
    return codes_of(checkup);
  };
  EXPECT_THAT(found_with(1 << 3, 0), ElementsAre(codes::priority_without_pfc));
  EXPECT_THAT(found_with(1 << 3, 106), ElementsAre());
  EXPECT_THAT(found_with(0, 0), ElementsAre());
}

TEST(NicChecks, ANarrowPcieLinkAndABondsDeadCableAreFound) {
  const ScratchFolder sysfs;
  Nic nic = roce;
  nic.rdma->sysfs = sysfs.path();
  const auto found = [&] {
    Checkup checkup;
    const ScopedVariable root("CROSSTALK_SYSFS", sysfs.path());
    check_nic({checkup, Subject::of_host("n1")}, nic, SystemInventory().details_of(nic));
    return codes_of(checkup);
  };
  sysfs.write("devices/bridge/nic/vendor", "0x15b3");
  sysfs.write("class/infiniband/written_0/node_type", "1: CA");
  std::filesystem::create_directory_symlink(sysfs / "devices/bridge/nic",
                                            sysfs / "class/infiniband/written_0/device");
  for (const std::string which : {"current", "max"}) {
    sysfs.write("class/infiniband/written_0/device/" + which + "_link_speed", "32.0 GT/s PCIe");
    sysfs.write("class/infiniband/written_0/device/" + which + "_link_width", "16");
  }
  sysfs.write("class/net/eth2/lower_p0", "");
  sysfs.write("class/net/eth2/lower_p1", "");
  EXPECT_THAT(found(), ElementsAre());

  sysfs.write("devices/bridge/current_link_speed", "16.0 GT/s PCIe");
  sysfs.write("devices/bridge/current_link_width", "16");
  EXPECT_THAT(found(), ElementsAre(codes::pcie_slow));

  sysfs.write("devices/bridge/current_link_speed", "32.0 GT/s PCIe");
  sysfs.write("class/infiniband/written_0/device/current_link_width", "8");
  sysfs.write("class/net/p1/operstate", "down");
  EXPECT_THAT(found(), ElementsAre(codes::pcie_slow, codes::link_down));
}

}  // namespace

}  // namespace crosstalk
