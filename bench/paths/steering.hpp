#pragma once

#include <map>
#include <optional>
#include <string>

#include "bench/paths/mpi_prober.hpp"
#include "record/detail_rows.hpp"
#include "record/phase_rows.hpp"

namespace crosstalk {

/// Where one arm's flows go in one trial. All but the draws are on rank 0 only.
struct TrialRouting {
  Seed entropy;
  EntropyIndices entropy_indices;
  std::map<FlowKey, PathRow> paths;    ///< without their phase, job and bytes
  std::optional<std::string> verdict;  ///< as in /phases/steering
  std::optional<std::string> note;

  /// Nothing for a flow that has no payload or stays in its host.
  [[nodiscard]] std::optional<PathRow> row_of(const FlowRow& flow,
                                              const TransportOptions& options) const;
};

/// Learns the paths of a run's flows, and chooses them where a job's policy says so.
class Steering {
 public:
  /// Collective.
  Steering(const RankContext& context, const Plan& plan, const RankResources& resources);

  /// Collective. The phases of one arm and trial get the same.
  const TrialRouting& routing_of(const Phase& phase);

 private:
  const RankContext& context_;
  const Plan& plan_;
  const RankResources& resources_;
  ProbeMemory memory_;
  std::optional<LinkTable> links_;  ///< on rank 0
  int trial_ = -1;
  std::map<int, TrialRouting> routings_;  ///< by arm
};

}  // namespace crosstalk
