#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/host/dcb.hpp"
#include "bench/host/library_settings.hpp"
#include "bench/host/nics.hpp"

namespace crosstalk {

struct PcieLink {
  double gigatransfers = 0;  ///< 0 where the kernel states none
  double lanes = 0;

  /// Before packet headers, so a NIC gets somewhat less.
  [[nodiscard]] Rate rate() const {
    return {gigatransfers * 1e9 * lanes * (gigatransfers < 8 ? 0.8 : 128.0 / 130)};
  }
};

/// What it takes opening a device, or many files, to learn about one NIC.
struct NicDetails {
  struct Cable {
    std::string interface;
    bool is_down = false;
    std::optional<Rate> rate;
  };

  PcieLink pcie;
  PcieLink best_pcie;
  std::vector<Cable> cables;  ///< several under a bond
  std::optional<std::string> interface_mtu;
  std::optional<int> rdma_mtu;  ///< absent where the device cannot be opened
  std::optional<DcbState> dcb;
  std::string dcb_absent_because;
};

/// Where a rank's data lives.
struct RankAffinity {
  std::vector<int> cpus;
  std::string gpu;  ///< its PCI address, or empty

  void serialize(auto& archive) { archive(cpus, gpu); }
};

/// The farthest thing that data crosses between two PCI devices.
enum class PciPath { unknown, pcie_switch, cpu, numa_link };

/// What a host has. Whatever chooses or judges ports asks this, and never sysfs, libibverbs or
/// hwloc, so a test can stand in for any machine.
class HostInventory {
 public:
  virtual ~HostInventory() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string kernel() const = 0;
  /// The cap on this process's locked memory, if it has one that binds it.
  [[nodiscard]] virtual std::optional<Bytes> locked_memory() const = 0;
  [[nodiscard]] virtual const std::vector<Nic>& interfaces() const = 0;
  /// In the order of their numbered names: mlx5_2 before mlx5_10.
  [[nodiscard]] virtual const std::vector<RdmaPort>& rdma_ports() const = 0;
  [[nodiscard]] virtual NicDetails details_of(const Nic& nic) const = 0;
  /// Several under a bond.
  [[nodiscard]] virtual std::vector<NicDetails::Cable> cables_of(const Nic& nic) const = 0;
  /// The interface of the default route, or empty.
  [[nodiscard]] virtual std::string default_interface() const = 0;
  [[nodiscard]] virtual const LibrarySettings& settings() const = 0;

  /// The NUMA node that holds all of `cpus`, if one does.
  [[nodiscard]] virtual std::optional<int> numa_node(const std::vector<int>& cpus) const = 0;
  /// For each rank and each PCI address: the steps up the host's tree, from the rank's GPU or else
  /// its cores, until that device is beneath. INT_MAX where either is unknown.
  [[nodiscard]] virtual std::vector<std::vector<int>> distances(
      const std::vector<RankAffinity>& ranks, const std::vector<std::string>& devices) const = 0;
  /// The addresses of the GPUs on the PCI bus, whether or not they have a driver.
  [[nodiscard]] virtual std::vector<std::string> gpus() const = 0;
  [[nodiscard]] virtual PciPath pci_path(const std::string& one,
                                         const std::string& other) const = 0;
};

}  // namespace crosstalk
