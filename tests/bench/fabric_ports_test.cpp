#include "bench/host/fabric_ports.hpp"

#include "stand_in_host.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using testing::Each;
using testing::IsEmpty;
using Hosts = std::vector<StandInHost>;

/// Active, on the subnet whose manager has `sm_lid`.
RdmaPort ib_port(const std::string& device, const std::string& pci, int sm_lid = 1,
                 double gigabits = 400) {
  return {.device = device,
          .model = "ConnectX-7",
          .pci = pci,
          .state = "active",
          .rate = Rate{gigabits * 1e9},
          .sm_lid = sm_lid,
          .gids = {{.bytes = {0xfe, 0x80}}}};
}

RdmaPort ethernet_port(const std::string& device, const std::string& pci, double gigabits = 400,
                       const std::string& model = "ConnectX-7") {
  return {.device = device,
          .model = model,
          .pci = pci,
          .interface = "if" + pci,
          .state = "active",
          .is_ethernet = true,
          .rate = Rate{gigabits * 1e9},
          .gids = {{.is_roce_v2 = true}}};
}

/// Every InfiniBand port gets a LID of its own.
Hosts cluster_of(int count, const std::vector<RdmaPort>& ports,
                 const std::vector<std::string>& gpus = {}) {
  Hosts hosts(count, StandInHost(ports));
  int lid = 1;
  for (StandInHost& host : hosts) {
    host.gpu_addresses = gpus;
    for (RdmaPort& port : host.ports)
      if (!port.is_ethernet) port.lid = ++lid;
  }
  return hosts;
}

Hosts dgx_cluster(int count, bool shows_gpus = true) {
  std::vector<RdmaPort> ports;
  std::vector<std::string> gpus;
  for (int index = 0; index < 12; ++index) {
    const std::string name = fmt::format("mlx5_{}", index);
    const char bus = static_cast<char>('a' + index);
    if (index % 6 == 1) {
      ports.push_back(ib_port(name, fmt::format("{}:00.0", bus), 900));
    } else if (index % 6 == 2) {
      ports.push_back(ethernet_port(name, fmt::format("{}:00.1", static_cast<char>(bus - 1)), 100));
    } else {
      ports.push_back(ib_port(name, fmt::format("{}:00.0", bus)));
      if (shows_gpus) gpus.push_back(fmt::format("{}:01.0", bus));
    }
  }
  return cluster_of(count, ports, gpus);
}

const std::vector<std::string> dgx_compute{"mlx5_0", "mlx5_3", "mlx5_4",  "mlx5_5",
                                           "mlx5_6", "mlx5_9", "mlx5_10", "mlx5_11"};

std::vector<HostPorts> choices_for(const Hosts& hosts) {
  std::vector<std::vector<PortEvidence>> evidence;
  for (const StandInHost& host : hosts) evidence.push_back(gather_port_evidence(host));
  return choose_fabric_ports(std::move(evidence));
}

/// The devices that each host takes.
std::vector<std::vector<std::string>> taken_by(const Hosts& hosts) {
  const std::vector<HostPorts> choices = choices_for(hosts);
  std::vector<std::vector<std::string>> taken(hosts.size());
  for (std::size_t host = 0; host < hosts.size(); ++host)
    for (const RdmaPort& port : hosts[host].ports)
      if (choices[host].use_of(port.name()) == PortUse::fabric) taken[host].push_back(port.device);
  return taken;
}

TEST(FabricPorts, ADgxTakesItsComputePortsByItsGpusOrElseByTheirSubnet) {
  for (const int hosts : {1, 512}) {
    EXPECT_THAT(taken_by(dgx_cluster(hosts)), Each(dgx_compute));
    EXPECT_THAT(taken_by(dgx_cluster(hosts, false)), Each(dgx_compute));
  }
  EXPECT_EQ(choices_for(dgx_cluster(1))[0].use_of("mlx5_7:1"), PortUse::far_from_gpus);
  EXPECT_EQ(choices_for(dgx_cluster(1, false))[0].use_of("mlx5_7:1"), PortUse::other_subnet);
}

TEST(FabricPorts, ARailThatIsDeadOrSlowOnEveryHostIsStillTaken) {
  for (const bool shows_gpus : {false, true})
    for (const int count : {1, 32}) {
      Hosts hosts = dgx_cluster(count, shows_gpus);
      for (StandInHost& host : hosts) {
        host.ports[4].state = "down (polling)";
        host.ports[9].rate = Rate{100e9};
      }
      EXPECT_THAT(taken_by(hosts), Each(dgx_compute));
      EXPECT_THAT(choices_for(hosts)[0].dead_rails, ElementsAre(2));
    }
}

TEST(FabricPorts, StorageIsNotTakenInPlaceOfAComputeFabricThatIsAllDown) {
  Hosts hosts = dgx_cluster(2);
  for (StandInHost& host : hosts)
    for (RdmaPort& port : host.ports)
      if (port.sm_lid == 1) port.state = "waiting for a subnet manager";
  EXPECT_THAT(taken_by(hosts), Each(dgx_compute));
}

TEST(FabricPorts, AHostThatLacksAPortIsToldWhichAndNoOtherHostIs) {
  Hosts hosts = dgx_cluster(512);
  hosts[77].ports.erase(hosts[77].ports.begin() + 5);
  const std::vector<HostPorts> choices = choices_for(hosts);
  EXPECT_THAT(choices[77].shortage, HasSubstr("mlx5_5:1 at f:00.0 is missing"));
  EXPECT_EQ(std::ranges::count(choices, "", &HostPorts::shortage), 511);
}

TEST(FabricPorts, NamesPlayNoPart) {
  Hosts hosts = cluster_of(3, {ib_port("mlx5_0", "a:0.0"), ib_port("mlx5_1", "b:0.0"),
                               ethernet_port("mlx5_2", "c:0.0", 100, "ConnectX-5")});
  std::swap(hosts[2].ports[0].device, hosts[2].ports[2].device);
  EXPECT_THAT(taken_by(hosts), ElementsAre(ElementsAre("mlx5_0", "mlx5_1"), testing::_,
                                           ElementsAre("mlx5_2", "mlx5_1")));
  EXPECT_THAT(choices_for(hosts), Each(testing::Field(&HostPorts::shortage, IsEmpty())));
}

TEST(FabricPorts, RailsWithASubnetEachOutweighOneStorageSubnet) {
  std::vector ports{ib_port("s0", "x:0.0", 90), ib_port("s1", "y:0.0", 90)};
  for (int rail = 0; rail < 4; ++rail)
    ports.push_back(ib_port(fmt::format("r{}", rail), fmt::format("{}:0.0", rail), rail + 1));
  EXPECT_THAT(taken_by(cluster_of(2, ports)), Each(ElementsAre("r0", "r1", "r2", "r3")));
}

TEST(FabricPorts, ASecondPortThatNoCardHasCabledIsSpareAndADeadFirstOneIsNot) {
  Hosts hosts = cluster_of(2, {ethernet_port("a0", "a:0.0"), ethernet_port("a1", "a:0.1"),
                               ethernet_port("b0", "b:0.0"), ethernet_port("b1", "b:0.1")});
  for (StandInHost& host : hosts)
    for (const int port : {1, 2, 3}) host.ports[port].state = "down (disabled)";
  EXPECT_THAT(taken_by(hosts), Each(ElementsAre("a0", "b0")));
}

TEST(FabricPorts, NvswitchManagementPortsAreNeverTaken) {
  Hosts hosts = cluster_of(2, {ib_port("m0", "a:0.0", 1, 100), ib_port("m1", "a:0.1", 1, 100),
                               ib_port("m2", "a:0.2", 1, 100), ethernet_port("nic", "b:0.0", 200)});
  for (int port = 0; port < 3; ++port) hosts[1].ports[port].lid = hosts[0].ports[port].lid;
  EXPECT_THAT(taken_by(hosts), Each(ElementsAre("nic")));
  hosts.pop_back();
  for (int port = 0; port < 3; ++port) hosts[0].ports[port].manages_nvswitch = true;
  EXPECT_THAT(taken_by(hosts), Each(ElementsAre("nic")));
}

TEST(FabricPorts, NcclsListOfDevicesIsObeyed) {
  Hosts hosts = dgx_cluster(1);
  const auto taken_with = [&](const std::string& list) {
    hosts[0].variables.values["NCCL_IB_HCA"] = list;
    return taken_by(hosts)[0];
  };
  EXPECT_THAT(taken_with("=mlx5_1,mlx5_7:1"), ElementsAre("mlx5_1", "mlx5_7"));
  EXPECT_THAT(taken_with("mlx5_1"), ElementsAre("mlx5_10", "mlx5_11"));
  EXPECT_THAT(taken_with("^mlx5_1,mlx5_0,mlx5_3:2"),
              ElementsAre("mlx5_3", "mlx5_4", "mlx5_5", "mlx5_6", "mlx5_9"));
  EXPECT_THAT(taken_with("bnxt"), IsEmpty());
  EXPECT_THAT(choices_for(hosts)[0].shortage, HasSubstr("NCCL_IB_HCA leaves it no port"));
}

}  // namespace
}  // namespace crosstalk
