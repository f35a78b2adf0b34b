#pragma once

#include <string>
#include <vector>

#include "record/reader.hpp"

namespace crosstalk {

/// What the `alone` phases of the `calibration` scenario say about links and hosts.
struct Calibration {
  double link_latency_s = 0;  ///< of one link
  double efficiency = 1;      ///< the share of a link's rate that payload gets
  double overhead_s = 0;      ///< of each further message
  std::int64_t run_id = 0;
  std::vector<std::string> arms;  ///< those that were fitted
};

Calibration calibrate(const RecordReader& record);

}  // namespace crosstalk
