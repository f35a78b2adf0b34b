#pragma once

#include "plan/forecast.hpp"

namespace crosstalk {

/// What a run takes beside its traffic, from the assumptions in docs/placement.md.
struct RunCost {
  double setup_s = 0;    ///< tracing, connecting, checking payloads and recording
  double tracing_s = 0;  ///< of that; 0 without a fabric
  // Of the rank with the most:
  std::int64_t queue_pairs = 0;
  Bytes buffer_bytes = 0;

  Bytes record_bytes = 0;
  std::vector<Finding> findings;  ///< where the run is far longer or larger than a user expects
};

RunCost cost_of_run(const Plan& plan, const Cluster& cluster, const Forecast& forecast);

}  // namespace crosstalk
