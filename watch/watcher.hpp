#pragma once

#include "watch/alert_board.hpp"
#include "watch/job_meter.hpp"

namespace crosstalk {

/// What a watch concludes from its readings, span by span. It reads no clock and no file.
class Watcher {
 public:
  /// /ranks has a row for each NIC, host by host. The header must outlive this.
  explicit Watcher(const RecordHeader& header);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() = default;

  void take(const Readings& readings) { ports_.take(readings); }
  /// Gives the number of its hosts that are not watched.
  int list_jobs(const std::vector<ListedJob>& table) { return jobs_.list(table); }
  std::vector<AlertChange> close_span();

  // Of the latest span:
  [[nodiscard]] const std::vector<WatchedPort>& ports() const { return ports_.ports(); }
  [[nodiscard]] std::vector<JobRateRow> job_rates() const;
  [[nodiscard]] std::vector<Finding> alerts() const { return board_.raised(); }

 private:
  PortMeter ports_;
  JobMeter jobs_;
  AlertBoard board_;
};

}  // namespace crosstalk
