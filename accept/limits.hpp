#pragma once

#include <map>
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
  double max_loss = 1e-6;       ///< resends for each 4 KiB of a stream that has its path to itself
  double min_nccl = 0.7;        ///< of its peers' bus bandwidth, or the baseline's
  std::optional<double> min_nccl_busbw;  ///< in bytes a second
  // From a baseline:
  std::optional<double> usual_rate_bps;
  std::optional<double> usual_latency_s;
  std::map<std::string, double> nccl_evidence;  ///< of its `nccl-allreduce` finding

  /// Takes its own keys out of `sets`.
  void take_from(std::vector<std::string>& sets);
  /// Refuses one that did not pass.
  void take_baseline(const RecordHeader& earlier);
};

}  // namespace crosstalk
