#pragma once

#include <map>

#include "core/lists.hpp"
#include "watch/job_table.hpp"
#include "watch/port_meter.hpp"
#include "watch/traffic_history.hpp"

namespace crosstalk {

/// A job's NICs in the latest span.
struct WatchedJob {
  std::vector<const WatchedPort*> nics;
  JobRateRow rates;  ///< without its phase and times
  bool is_listed = true;
  const WatchedPort* most_paused = nullptr;
  const WatchedPort* incast_sink = nullptr;  ///< it takes in far more than any of the others sends
  int sending_spans = 0;                     ///< in a row
  int paused_spans = 0;                      ///< in a row
  TrafficHistory history;
  TrafficHistory::State state = TrafficHistory::State::usual;
};

/// Gives each job the counts of its hosts' NICs.
class JobMeter {
 public:
  /// Until `list` is called, all hosts are one job. One that sends under `idle_bps` from each NIC
  /// is taken to be idle.
  JobMeter(const std::vector<WatchedPort>& ports, double idle_bps);

  /// A job that was listed before keeps its history. Gives the number of hosts that are not
  /// watched.
  int list(const std::vector<ListedJob>& table);
  void close_span();
  [[nodiscard]] const std::map<std::string, WatchedJob>& jobs() const { return jobs_; }

 private:
  void measure(WatchedJob& job) const;

  double idle_bps_;
  HostIndex hosts_;
  std::vector<std::vector<const WatchedPort*>> nics_of_host_;
  std::map<std::string, WatchedJob> jobs_;
};

}  // namespace crosstalk
