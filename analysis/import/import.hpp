#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// What the user knows and a log may not say.
struct ImportHints {
  std::string pattern;
  std::optional<int> ranks;
  // For a table of times:
  std::optional<std::int64_t> size;
  std::string column;
  std::string unit;
};

struct LoggedTime {
  std::optional<std::int64_t> size;  ///< as a scenario would give it
  double microseconds = 0;           ///< the log's own mean, which `iteration_ns` replaces
  std::int64_t iterations = 0;       ///< 0 where unknown
  std::string variant;               ///< the type, operation and root
  bool in_place = false;
  std::vector<std::int64_t> iteration_ns;  ///< in order; empty where the log has only the mean
  std::size_t warmup_iterations = 0;       ///< those at its front that do not count
};

/// One table of a log.
struct LoggedRun {
  std::string pattern;
  std::vector<std::string> hosts;  ///< of each rank; none where their number is unknown
  std::optional<double> bus_factor;
  std::vector<LoggedTime> times;
  bool together = false;  ///< it ran beside other traffic
};

struct ImportedLog {
  std::string file;
  std::string tool;     ///< such as "nccl-tests"
  std::string library;  ///< that it measured, as /jobs/transport names it
  std::string version;
  std::vector<LoggedRun> runs;
  std::vector<Finding> notes;
  std::set<std::string> remarks;  ///< sentences on what its times are, for every report
  /// What a table's own column says of the size, whose meaning differs from tool to tool.
  std::string size_label;
};

/// Tells the tool and the format by content. A log with no time in it is refused with the reason.
ImportedLog read_log(std::string_view text, const std::string& file, const ImportHints& hints);

/// Runs of the same work, at least one of them alone.
struct ImportedRuns {
  ImportedLog log;  ///< all of them as one
  std::vector<std::string> files_alone;
  std::vector<std::string> files_together;
};

/// Refuses logs whose times cannot be set against each other.
ImportedRuns merge_logs(std::vector<ImportedLog> alone, std::vector<ImportedLog> together);

/// Each size is an arm, and a table that is repeated on the same hosts gives further trials.
void write_imported(const ImportedRuns& runs, const std::filesystem::path& path, Existing existing);

}  // namespace crosstalk
