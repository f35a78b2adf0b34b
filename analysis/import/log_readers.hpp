#pragma once

#include "analysis/import/import.hpp"

// What the readers of the logs' formats share.
namespace crosstalk {

/// Each adds its runs and notes to `log`. The lines have lost their launcher's prefixes.
void read_nccl_text(const std::vector<std::string_view>& lines, const ImportHints& hints,
                    ImportedLog& log);
void read_nccl_json(std::string_view text, const ImportHints& hints, ImportedLog& log);
void read_osu(const std::vector<std::string_view>& lines, const ImportHints& hints,
              ImportedLog& log);
void read_imb(const std::vector<std::string_view>& lines, const ImportHints& hints,
              ImportedLog& log);
void read_perftest(const std::vector<std::string_view>& lines, const ImportHints& hints,
                   ImportedLog& log);
/// Any tool's table, with a row for each iteration.
void read_times_table(std::string_view text, const ImportHints& hints, ImportedLog& log);

/// One run of nccl-tests, in either format.
struct NcclRun {
  std::string origin;   ///< the file, and the line where it begins
  std::string program;  ///< empty where the log does not say
  std::vector<std::string> hosts;
  std::vector<LoggedTime> times;
  double best_algbw = 0;
  double best_busbw = 0;  ///< on the same row
  bool has_wrong_values = false;
  bool is_finished = false;
  std::string failure;

  void add_bandwidths(double algbw, double busbw);
};
/// Settles its collective, and notes what went wrong in it.
void add_nccl_run(NcclRun run, const ImportHints& hints, ImportedLog& log);

/// A finite number that is not negative, and nothing else.
std::optional<double> to_amount(std::string_view text);
/// No message is larger.
std::optional<std::int64_t> to_message_size(std::string_view text);
/// Nothing for a time above a day, which is a timestamp or in another unit. At least 1.
std::optional<std::int64_t> to_iteration_ns(double nanoseconds);
/// Half of the last digit of a number as it was printed.
double rounding_of(std::string_view printed);
/// `estimate` if it rounds to the number `printed`, which then has fewer digits; else that number.
double with_more_digits(std::string_view printed, double estimate);

/// Refuses a `--pattern` or `--ranks` that contradicts the log.
void check_pattern_hint(const ImportHints& hints, const ImportedLog& log);
void check_ranks_hint(const ImportHints& hints, int ranks, const std::string& origin);

/// The log's one warning with this code, which gains `place` as a subject.
Finding& add_to_warning(ImportedLog& log, FindingCode code, const std::string& place);
void note_failure(ImportedLog& log, const std::string& origin, std::string_view cause);
void note_cut_short(ImportedLog& log, const std::string& origin);
void note_skipped_row(ImportedLog& log, std::size_t line);
void note_wrong_values(ImportedLog& log, const std::string& origin);

}  // namespace crosstalk
