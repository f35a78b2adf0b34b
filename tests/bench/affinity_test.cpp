#include "bench/host/affinity.hpp"

#include "bench/host/system_inventory.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

/// Two sockets of one CPU. Each has two PCIe switches, with a GPU at .0 and a NIC at .1.
std::string two_sockets() {
  const auto sets = [](int mask) {
    return fmt::format(
        R"(cpuset="{0:#x}" complete_cpuset="{0:#x}" nodeset="{0:#x}" complete_nodeset="{0:#x}")",
        mask);
  };
  std::string xml = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>)"
                                "\n"
                                R"(<topology version="2.0"><object type="Machine" {}>)",
                                sets(3));
  for (const int socket : {0, 1}) {
    xml += fmt::format(R"(<object type="Package" {0}><object type="NUMANode" os_index="{1}" {0}/>)"
                       R"(<object type="PU" os_index="{1}" {0}/>)"
                       R"(<object type="Bridge" bridge_type="0-1" bridge_pci="0000:[{2}0-{2}f]">)",
                       sets(1 << socket), socket, socket + 1);
    for (const int bus : {1, 2}) {
      xml += fmt::format(R"(<object type="Bridge" bridge_type="1-1" pci_busid="0000:{0}0:0{1}.0" )"
                         R"(bridge_pci="0000:[{0}{1}-{0}{1}]">)",
                         socket + 1, bus);
      for (const int function : {0, 1})
        xml += fmt::format(R"(<object type="PCIDev" pci_busid="0000:{}{}:00.{}"/>)", socket + 1,
                           bus, function);
      xml += "</object>";
    }
    xml += "</object></object>";
  }
  return xml + "</object></topology>";
}

TEST(Affinity, ARankGetsTheNicNearestItsGpuOrElseItsCores) {
  const ScratchFolder folder;
  folder.write("host.xml", two_sockets());
  const ScopedVariable topology("HWLOC_XMLFILE", folder / "host.xml");
  const std::vector<std::string> nics{"0000:11:00.1", "0000:12:00.1", "0000:21:00.1",
                                      "0000:22:00.1"};
  const SystemInventory host;
  std::vector<Nic> ports;
  ports.reserve(nics.size());
  for (const std::string& pci : nics) ports.push_back({.rdma = RdmaPort{.pci = pci}});
  EXPECT_THAT(nearest_nics(host, {{{0}, "0000:22:00.0"}, {{1}, "0000:12:00.0"}}, ports),
              ElementsAre(3, 1));
  EXPECT_THAT(nearest_nics(host, {{{1}}, {{1}}, {{1}}, {{0}}}, ports), ElementsAre(2, 3, 1, 0));
  EXPECT_THAT(nearest_nics(host, std::vector<RankAffinity>(6, {{1}}), ports),
              ElementsAre(2, 3, 0, 1, 2, 3));
  EXPECT_EQ(host.pci_path("0000:11:00.0", nics[0]), PciPath::pcie_switch);
  EXPECT_EQ(host.pci_path("0000:11:00.0", nics[1]), PciPath::cpu);
  EXPECT_EQ(host.pci_path("0000:11:00.0", nics[2]), PciPath::numa_link);
}

}  // namespace
}  // namespace crosstalk
