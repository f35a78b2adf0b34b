#pragma once

#include <set>

#include "core/units.hpp"
#include "watch/watch_recorder.hpp"
#include "watch/watcher.hpp"

namespace crosstalk {

struct WatchFiles {
  std::string record;
  std::string jobs;        ///< or empty
  std::string prometheus;  ///< or empty
  Existing existing = Existing::keep;
};

/// A watch's files and its lines on standard error, kept current as readings and time are given.
class WatchSession {
 public:
  /// Refuses files that cannot be read or written. Later, only the record's failure ends it.
  WatchSession(WatchFiles files, RecordHeader header, Duration span);

  void take(const Readings& readings);
  void tend(Duration elapsed);
  /// When this returns, all is on disk.
  void stop(Duration elapsed);
  /// Makes the record one file, which takes long after days.
  void finish() { recorder_.finish(); }

 private:
  void close_span(Duration elapsed);
  void follow_job_table();
  void list_jobs();
  void write_prometheus(bool is_running);

  WatchFiles files_;
  Duration span_;
  Duration span_end_;
  std::string job_table_;           ///< the text in use
  std::string last_read_;           ///< and the file's, a span ago
  std::set<std::string> warnings_;  ///< of the last span
  WatchRecorder recorder_;
  Watcher watcher_;
};

}  // namespace crosstalk
