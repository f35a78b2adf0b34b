#pragma once

#include <climits>
#include <cstdlib>
#include <map>

#include "bench/host/inventory.hpp"

namespace crosstalk {

/// A host that is plain data. Two PCI addresses with the same first letter share a switch.
struct StandInHost final : HostInventory {
  explicit StandInHost(std::vector<RdmaPort> given = {}) : ports(std::move(given)) {}

  [[nodiscard]] std::string name() const override { return host; }
  [[nodiscard]] std::string kernel() const override { return "6.8.0"; }
  [[nodiscard]] std::optional<Bytes> locked_memory() const override { return memlock; }
  [[nodiscard]] const std::vector<Nic>& interfaces() const override { return plain_nics; }
  [[nodiscard]] const std::vector<RdmaPort>& rdma_ports() const override { return ports; }
  [[nodiscard]] NicDetails details_of(const Nic& /*nic*/) const override { return {}; }
  [[nodiscard]] std::vector<NicDetails::Cable> cables_of(const Nic& nic) const override {
    return {{nic.name}};
  }
  [[nodiscard]] std::string default_interface() const override { return outward; }
  [[nodiscard]] const LibrarySettings& settings() const override { return variables; }
  [[nodiscard]] std::vector<std::string> gpus() const override { return gpu_addresses; }
  [[nodiscard]] std::optional<int> numa_node(const std::vector<int>& /*cpus*/) const override {
    return 0;
  }
  [[nodiscard]] PciPath pci_path(const std::string& one, const std::string& other) const override {
    return one.at(0) == other.at(0) ? PciPath::pcie_switch : PciPath::cpu;
  }
  [[nodiscard]] std::vector<std::vector<int>> distances(
      const std::vector<RankAffinity>& ranks,
      const std::vector<std::string>& devices) const override {
    std::vector<std::vector<int>> all(ranks.size());
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
      for (const std::string& device : devices)
        all[rank].push_back(static_cast<int>(pci_path(ranks[rank].gpu, device)));
    return all;
  }

  std::string host = "n1";
  std::optional<Bytes> memlock;
  std::vector<Nic> plain_nics;
  std::vector<RdmaPort> ports;
  std::vector<std::string> gpu_addresses;
  std::string outward;
  LibrarySettings variables;
};

}  // namespace crosstalk
