#pragma once

#include <string>
#include <vector>

#include "core/finding.hpp"
#include "plan/cluster.hpp"
#include "plan/planner.hpp"
#include "record/rank_row.hpp"
#include "topology/tracing/switch_aliases.hpp"

namespace crosstalk {

/// A whole launch, as every rank knows it once all have joined. It does not change after that.
struct ClusterView : Cluster {
  std::vector<RankRow> rank_rows;
  std::vector<std::string> drivers;  ///< of each rank's RDMA port, or empty
  bool emulated = false;
  std::string fabric_description;     ///< as it was given, or empty
  std::vector<Finding> fabric_notes;  ///< on how the ranks were matched to it
  std::string control_nic;            ///< the interface that MPI is kept on, or empty
  std::string class_origin;           ///< where the default traffic class is from
  bool is_infiniband = false;
  int least_lmc = 0;
  int most_lmc = 0;
  bool labels_set_source_ports = true;  ///< on every active RDMA port
  bool all_ranks_have_gpus = false;

  /// "rank 3 on node02 (mlx5_0:1)".
  [[nodiscard]] std::string describe(int rank) const;
  /// "node02/mlx5_0:1".
  [[nodiscard]] Subject nic_of(int rank) const;
  /// The command that shows the cable, the optics and the errors of a rank's port.
  [[nodiscard]] std::string cable_command(int rank) const;
  /// Whether probes can follow the flows of a job.
  [[nodiscard]] bool can_trace(const TransportOptions& options) const;
  /// For every rank.
  [[nodiscard]] std::vector<TraceEnd> trace_ends() const;
};

/// One plain job with these settings.
ScenarioRequest sample_scenario(const std::vector<std::string>& sets);

/// That job as it would be between two hosts, so that a single host is checked for
/// what it will do in a cluster.
Arm sample_arm(const Cluster& cluster, const std::vector<std::string>& sets);

}  // namespace crosstalk
