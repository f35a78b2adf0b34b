#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "record/table.hpp"

namespace crosstalk {

/// Where one rank ran.
struct RankRow {
  std::string host;
  std::string nic;
  std::string address;
  bool has_core = false;
  std::optional<std::string> rdma_device;  ///< the one on `nic`
  std::optional<std::int32_t> rdma_port;
  std::optional<std::int32_t> numa_node;   ///< of its cores, where they are all in one
  std::optional<std::string> gpu;          ///< its PCI address
  std::optional<std::int32_t> fabric_nic;  ///< its NIC's number in the fabric
  std::optional<std::string> driver;       ///< of its RDMA port
  std::optional<std::string> firmware;
  std::optional<std::string> gpu_model;
  std::optional<std::int32_t> memory_node;  ///< the NUMA node that its buffers are bound to
  std::optional<std::string> gid;  ///< the one that its RoCE port uses, unless a job names another
  std::optional<std::int32_t> gid_index;

  /// "mlx5_0:1", or the interface where there is no RDMA port.
  [[nodiscard]] std::string nic_label() const {
    return rdma_device ? *rdma_device + ':' + std::to_string(rdma_port.value_or(1)) : nic;
  }

  static constexpr std::string_view table = "ranks";
  static auto columns() {
    return column_list(
        column("host", &RankRow::host), column("nic", &RankRow::nic),
        column("address", &RankRow::address), column("has_core", &RankRow::has_core, "flag"),
        column("rdma_device", &RankRow::rdma_device), column("rdma_port", &RankRow::rdma_port),
        column("numa_node", &RankRow::numa_node), column("gpu", &RankRow::gpu),
        column("fabric_nic", &RankRow::fabric_nic), column("driver", &RankRow::driver),
        column("firmware", &RankRow::firmware), column("gpu_model", &RankRow::gpu_model),
        column("memory_node", &RankRow::memory_node), column("gid", &RankRow::gid),
        column("gid_index", &RankRow::gid_index));
  }
};

}  // namespace crosstalk
