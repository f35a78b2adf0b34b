#pragma once

#include "bench/counters/kernel_counters.hpp"
#include "bench/site.hpp"

namespace crosstalk {

/// The counters of a launch, as this rank knows them.
struct SiteCounters {
  std::vector<CounterRow> rows;       ///< of all hosts; on rank 0 only
  std::optional<KernelCounters> own;  ///< on each host's first rank
  int first_row = 0;                  ///< this host's, in `rows`
};

/// Collective.
SiteCounters survey_counters(const Site& site);

}  // namespace crosstalk
