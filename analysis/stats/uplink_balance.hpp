#pragma once

#include <map>
#include <optional>

#include "analysis/stats/measurements.hpp"

namespace crosstalk {

/// How evenly a phase's flows took parallel uplinks, at the switch where they did worst. These are
/// the metrics of draft-calabria-bmwg-ai-fabric-training-bench.
struct UplinkBalance {
  double max_mean_ratio = 1;  ///< the flows on its fullest uplink, over the mean
  double jain_index = 1;      ///< of its uplinks' bytes a second
};

/// By phase, for those whose paths are all known in the record's fabric, and have a choice of
/// uplinks.
std::map<int, UplinkBalance> uplink_balances(const Measurements& run);

}  // namespace crosstalk
