#pragma once

#include "bench/bootstrap/rank_context.hpp"
#include "bench/counters/launch_counters.hpp"
#include "bench/time.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// Watches the error counters of all NICs, and of the switches where they can be read.
class ErrorGrowth {
 public:
  /// Collective.
  ErrorGrowth(const RankContext& context, const SwitchRequest& switches);

  /// Collective. `cables` names each rank's link. The findings are on rank 0.
  std::vector<Finding> finish(const std::vector<std::string>& cables,
                              std::vector<std::string>& untested);

 private:
  const RankContext& context_;
  LaunchCounters counters_;
  PhaseCounters samplers_{counters_};
  ClockReading began_{now()};
};

}  // namespace crosstalk
