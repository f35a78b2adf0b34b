#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/header.hpp"

namespace crosstalk {

/// What a part must reach to pass.
struct Limits {
  double min_bandwidth = 0.9;   ///< of what the healthy majority reaches, or the baseline did
  double min_line_rate = 0.8;   ///< for that majority itself
  double max_latency = 2.1;     ///< times the median of the pairs that are as far apart
  double min_host_speed = 0.7;  ///< of the median host's
  // From a baseline:
  std::optional<double> usual_rate_bps;
  std::optional<double> usual_latency_s;

  /// Takes its own keys out of `sets`.
  void take_from(std::vector<std::string>& sets);
  void take_baseline(const RecordHeader& earlier);
};

}  // namespace crosstalk
