#pragma once

#include <string>
#include <vector>

#include "bench/bootstrap/communicator.hpp"
#include "bench/gpu/gpu.hpp"
#include "bench/host/fabric_ports.hpp"
#include "bench/host/inventory.hpp"
#include "probing/cluster_view.hpp"
#include "probing/nic_family.hpp"

namespace crosstalk {

/// What one rank was given of its host.
struct RankDevices {
  Gpu gpu;
  std::vector<Nic> host_nics;  ///< those that this host's ranks may take
  Nic nic;
  bool nic_was_chosen = false;     ///< by Crosstalk rather than the user
  bool has_core = false;           ///< a whole one to itself
  int rail = 0;                    ///< the place of `nic` in `host_nics`
  HostPorts ports;                 ///< why each was taken or left, where they were chosen
  std::optional<int> memory_node;  ///< the NIC's NUMA node, where buffers can be bound to it
  std::string unbound_because;

  [[nodiscard]] bool may_spin() const {
    return has_core && !(nic.rdma && nic_family(nic.rdma->driver).runs_on_cpu);
  }
};

/// Where one rank stands in its launch. No part changes once the ranks have joined.
struct RankContext {
  const Communicator& world;
  const Communicator host;
  const HostInventory& inventory;
  const RankDevices devices;
  const ClusterView cluster;

  [[nodiscard]] const RankRow& own_row() const { return cluster.rank_rows[world.rank()]; }

  /// Of the ranks of this host.
  [[nodiscard]] std::vector<RankRow> host_rows() const {
    std::vector<RankRow> rows;
    for (int rank = 0; rank < world.size(); ++rank)
      if (shares_host_with(rank)) rows.push_back(cluster.rank_rows[rank]);
    return rows;
  }

  [[nodiscard]] bool shares_host_with(int rank) const {
    return cluster.host_of_rank[rank] == cluster.host_of_rank[world.rank()];
  }

  /// Whether `rank` has another RDMA port than this one, so that RDMA between them uses a cable.
  [[nodiscard]] bool is_across_cable(int rank) const {
    const RankRow& other = cluster.rank_rows[rank];
    return !shares_host_with(rank) || other.rdma_device != own_row().rdma_device ||
           other.rdma_port != own_row().rdma_port;
  }

  /// The ranks that share CPUs and memory. The lab's hosts are all one machine.
  [[nodiscard]] const Communicator& machine() const { return cluster.emulated ? world : host; }
};

}  // namespace crosstalk
