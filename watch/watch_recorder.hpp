#pragma once

#include "record/writer.hpp"
#include "watch/alert_board.hpp"
#include "watch/readings.hpp"

namespace crosstalk {

/// Writes a watch as phases of under a minute, and holds only the one under way.
class WatchRecorder {
 public:
  WatchRecorder(const std::filesystem::path& path, RecordHeader header, Existing existing);

  [[nodiscard]] const RecordHeader& header() { return writer_.header(); }

  void take(const Readings& readings);
  void take(std::vector<JobRateRow> rates, const std::vector<AlertChange>& changes,
            std::int64_t time_ns);
  /// Puts the phase on disk, if it has lasted long enough.
  void tend(std::int64_t time_ns);
  void commit_phase(std::int64_t time_ns);
  void finish();

 private:
  struct Sample {
    std::int64_t time_ns = 0;
    std::optional<CounterValue> value;
  };

  RecordWriter writer_;
  int phase_ = 0;
  std::int64_t spans_ = 0;
  std::int64_t phase_open_ns_ = 0;
  std::int64_t span_open_ns_ = 0;
  std::vector<std::vector<Sample>> samples_;  ///< of each counter
  std::vector<JobRateRow> rates_;
  std::vector<AlertRow> alerts_;
};

}  // namespace crosstalk
