#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "record/real_job_rows.hpp"

namespace crosstalk {

/// One rank of a job, whose number differs from one communicator to the next.
struct LoggedProcess {
  std::string host;
  std::int64_t pid = 0;
  std::int64_t last_line_us = 0;
};

struct LoggedCommunicator {
  CommunicatorRow row;
  std::map<int, int> processes;      ///< by rank
  bool is_pair = false;              ///< two ranks of one of NCCL's, with their sends and receives
  std::vector<CollectiveRow> calls;  ///< in order of time
  std::vector<int> last_to_arrive;   ///< the process, for each call; -1 where it cannot be told
  /// By collective, which NCCL numbers apart, and then by rank.
  std::map<std::string, std::map<int, std::int64_t>> last_sequences;
};

struct InspectorLog {
  std::vector<LoggedProcess> processes;
  std::vector<LoggedCommunicator> communicators;
  std::int64_t first_line_us = 0;
  std::int64_t length_ns = 0;
  std::int64_t lines = 0;
  std::map<std::string, std::pair<std::int64_t, std::string>>
      unused_lines;  ///< by reason: how many, and the first

  /// Its hosts that have a log.
  [[nodiscard]] std::set<std::string> hosts_of(const LoggedCommunicator& communicator) const;
};

bool is_inspector_log(std::string_view text);

/// Folds the ranks' lines into calls, so that it holds far less than the logs do.
class InspectorReader {
 public:
  void read(std::string_view text, const std::string& file);
  InspectorLog finish() &&;

  struct Line;

 private:
  struct Call {
    CollectiveRow row;
    int last_to_arrive = -1;
  };
  struct Folded {
    LoggedCommunicator communicator;
    std::map<std::pair<std::string, std::int64_t>, Call> calls;
    std::map<std::pair<int, int>, std::vector<CollectiveRow>> messages;  ///< by the two ranks
  };

  void add(const Line& line);
  void add_pairs(Folded& folded);
  void add_communicator(LoggedCommunicator communicator, std::vector<Call> calls);

  InspectorLog log_;
  std::map<std::pair<std::string, std::int64_t>, int> process_numbers_;
  std::map<std::string, Folded> folded_;
};

}  // namespace crosstalk
