#pragma once

#include "analysis/real_jobs/rate_series.hpp"

namespace crosstalk {

/// One job over all the spans in which its NICs were read.
struct WatchedJobTotals {
  RateSeries out_bps;
  RateSeries paused;
  int hosts = 0;
  double seconds = 0;
  double bits = 0;
  double peak_bps = 0;
  std::optional<double> peak_paused_share;
  bool shares_hosts = false;
};

/// One meaning over all ports.
struct WatchedCounterTotal {
  std::string units;
  std::optional<double> count;  ///< the growth, or a gauge's highest level
  std::string most_at;
  int ports_absent = 0;
  std::string absent_because;  ///< on the first of those
};

/// Its size does not grow with the watch's length, but for the jobs that came and went.
struct WatchSummary {
  double seconds = 0;
  std::map<std::string, WatchedJobTotals> jobs;
  std::map<std::string, WatchedCounterTotal> counters;
  /// One for each part, code and suspects, as it was first raised. The evidence says when, and for
  /// how long.
  std::vector<Finding> alerts;
};

WatchSummary summarize_watch(const RecordReader& record);

}  // namespace crosstalk
