#pragma once

#include <map>
#include <optional>

#include "bench/paths/mpi_prober.hpp"
#include "probing/trial_routing.hpp"

namespace crosstalk {

/// Routes each trial of a run on the real fabric.
class Steering {
 public:
  /// Collective.
  Steering(const RankContext& context, const Plan& plan, const RankResources& resources);

  /// Collective. The phases of one arm and trial get the same. It is whole on rank 0; the others
  /// have only the entropy of their own flows.
  const TrialRouting& routing_of(const Phase& phase);

 private:
  const RankContext& context_;
  const Plan& plan_;
  const RankResources& resources_;
  Tracing tracing_;
  std::optional<LinkTable> links_;  ///< on rank 0
  int trial_ = -1;
  std::map<int, TrialRouting> routings_;  ///< by arm
};

}  // namespace crosstalk
