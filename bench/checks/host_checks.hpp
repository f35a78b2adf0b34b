#pragma once

#include "bench/bootstrap/rank_context.hpp"
#include "bench/checks/checkup_writer.hpp"

namespace crosstalk {

/// The host's kernel, locked-memory limit and GPUs.
void check_host(const CheckupWriter& host, const HostInventory& inventory, const Gpu& gpu);

/// Why each RDMA port is taken or left.
void check_port_choice(const CheckupWriter& host, const HostInventory& inventory,
                       const RankDevices& devices);

/// Whether a rank's buffers will be far from its NIC.
void check_numa(const CheckupWriter& host, const RankDevices& devices,
                std::optional<int> node_of_cores);

/// What lies between a rank's GPU and its NIC.
void check_gpu_affinity(const CheckupWriter& host, const HostInventory& inventory,
                        const RankDevices& devices);

/// Whether a host's `ranks` share a NIC while another like `own` is idle, or share a GPU that they
/// use.
void check_sharing(const CheckupWriter& host, const HostInventory& inventory, const Nic& own,
                   const std::vector<RankRow>& ranks, bool uses_gpu);

}  // namespace crosstalk
