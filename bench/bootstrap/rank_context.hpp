#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/bootstrap/communicator.hpp"
#include "bench/gpu/gpu.hpp"
#include "bench/host/nics.hpp"
#include "core/finding.hpp"
#include "plan/cluster.hpp"
#include "record/plan_rows.hpp"
#include "record/rank_row.hpp"

namespace crosstalk {

/// Where this launch runs, as this rank knows it.
struct RankContext {
  const Communicator& world;
  Communicator host;
  bool emulated = false;
  std::string fabric;  ///< its description, or empty
  Cluster cluster;
  std::vector<RdmaPort> rdma_ports;  ///< all of this host's
  Gpu gpu;
  std::vector<Nic> host_nics;  ///< those that this host's ranks may take
  Nic nic;
  bool nic_was_chosen = false;  ///< by Crosstalk rather than the user
  bool has_core = false;        ///< a whole one to itself
  std::string control_nic;      ///< the interface that MPI is kept on, or empty
  std::vector<RankRow> ranks;
  // For the record, and whole only on rank 0:
  std::string class_origin;  ///< where the default traffic class is from
  std::vector<Finding> notes;
  std::vector<AboutRow> facts;

  /// "rank 3 on node02 (mlx5_0:1)".
  [[nodiscard]] std::string describe(int rank) const;
  [[nodiscard]] bool shares_host_with(int rank) const {
    return cluster.host_of_rank[rank] == cluster.host_of_rank[world.rank()];
  }
  /// Whether `rank` has another RDMA port than this one, so that RDMA between them uses a cable.
  [[nodiscard]] bool is_across_cable(int rank) const {
    const RankRow& own = ranks[world.rank()];
    return !shares_host_with(rank) || ranks[rank].rdma_device != own.rdma_device ||
           ranks[rank].rdma_port != own.rdma_port;
  }
  /// Soft-RoCE does a NIC's work on the CPUs, and a rank that spun would take them from it.
  [[nodiscard]] bool may_spin() const {
    return has_core && !(nic.rdma && nic.rdma->driver == "rxe");
  }
  /// The ranks that share CPUs and memory. The lab's hosts are all one machine.
  [[nodiscard]] const Communicator& machine() const { return emulated ? world : host; }
};

/// Collective. `nics` and `fabric` are as the user gave them, or empty.
RankContext join_launch(const Communicator& world, std::string nics, std::string fabric);

}  // namespace crosstalk
