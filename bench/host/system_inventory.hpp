#pragma once

#include <memory>

#include "bench/host/inventory.hpp"

namespace crosstalk {

/// This host, by sysfs, libibverbs and hwloc. Its ports are as they were when it was made.
class SystemInventory final : public HostInventory {
 public:
  SystemInventory();

  [[nodiscard]] std::string name() const override { return host_name(); }
  [[nodiscard]] std::string kernel() const override { return kernel_version(); }
  [[nodiscard]] std::optional<Bytes> locked_memory() const override {
    return locked_memory_limit();
  }
  [[nodiscard]] const std::vector<Nic>& interfaces() const override { return interfaces_; }
  [[nodiscard]] const std::vector<RdmaPort>& rdma_ports() const override { return rdma_ports_; }
  [[nodiscard]] NicDetails details_of(const Nic& nic) const override;
  [[nodiscard]] std::vector<NicDetails::Cable> cables_of(const Nic& nic) const override;
  [[nodiscard]] std::string default_interface() const override;
  [[nodiscard]] const LibrarySettings& settings() const override { return settings_; }
  [[nodiscard]] std::optional<int> numa_node(const std::vector<int>& cpus) const override {
    return numa_node_of(cpus);
  }
  [[nodiscard]] std::vector<std::vector<int>> distances(
      const std::vector<RankAffinity>& ranks,
      const std::vector<std::string>& devices) const override;
  [[nodiscard]] std::vector<std::string> gpus() const override;
  [[nodiscard]] PciPath pci_path(const std::string& one, const std::string& other) const override;

 private:
  class Topology;

  /// It is read when first needed, which takes up to a second on a large host.
  [[nodiscard]] const Topology& topology() const;

  mutable std::shared_ptr<const Topology> topology_;
  LibrarySettings settings_ = read_library_settings();
  std::vector<Nic> interfaces_ = list_interfaces();
  std::vector<RdmaPort> rdma_ports_ = list_rdma_ports();
};

}  // namespace crosstalk
