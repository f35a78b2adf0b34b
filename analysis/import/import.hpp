#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// What the user knows and a log may not say.
struct ImportHints {
  std::string pattern;
  std::optional<int> ranks;
};

struct LoggedTime {
  std::int64_t size = 0;  ///< as a scenario would give it
  double microseconds = 0;
  std::int64_t iterations = 0;  ///< 0 where unknown
  std::string variant;          ///< the type, operation and root
  bool in_place = false;
};

/// One table of a log.
struct LoggedRun {
  std::string pattern;
  std::vector<std::string> hosts;  ///< of each rank; none where their number is unknown
  std::optional<double> bus_factor;
  std::vector<LoggedTime> times;
};

struct ImportedLog {
  std::string file;
  std::string tool;     ///< "nccl-tests" or "OSU"
  std::string library;  ///< that it measured, as /jobs/transport names it
  std::string version;
  std::vector<LoggedRun> runs;
  std::vector<Finding> notes;
};

/// Tells the tool and the format by content. A log with no time in it is refused with the reason.
ImportedLog read_log(std::string_view text, const std::string& file, const ImportHints& hints);

/// Each size is an arm, and a table that is repeated on the same hosts gives further trials.
void write_imported(const ImportedLog& log, const std::filesystem::path& path, Existing existing);

}  // namespace crosstalk
