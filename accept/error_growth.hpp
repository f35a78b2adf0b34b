#pragma once

#include "bench/bootstrap/site.hpp"
#include "bench/counters/site_counters.hpp"
#include "bench/time.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// Watches the error counters of all NICs, and of the switches where they can be read.
class ErrorGrowth {
 public:
  /// Collective.
  ErrorGrowth(const Site& site, const SwitchRequest& switches);

  /// Collective. `cables` names each rank's link. The findings are on rank 0.
  std::vector<Finding> finish(const std::vector<std::string>& cables,
                              std::vector<std::string>& untested);

 private:
  const Site& site_;
  SiteCounters counters_;
  PhaseCounters samplers_{counters_};
  ClockReading began_{now()};
};

}  // namespace crosstalk
