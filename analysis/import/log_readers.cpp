#include "analysis/import/log_readers.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/import/collectives.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace crosstalk {

std::optional<double> to_amount(std::string_view text) {
  const auto number = to_real(text);
  return number >= 0 && number < 1e15 ? number : std::nullopt;
}

std::optional<std::int64_t> to_message_size(std::string_view text) {
  const auto size = to_integer(text);
  return size >= 0 && size <= static_cast<std::int64_t>(largest_size) ? size : std::nullopt;
}

std::optional<std::int64_t> to_iteration_ns(double nanoseconds) {
  constexpr double day_ns = 86400e9;
  if (nanoseconds < 0 || nanoseconds > day_ns) return std::nullopt;
  return std::max<std::int64_t>(std::llround(nanoseconds), 1);
}

double rounding_of(std::string_view printed) {
  const std::string_view digits = printed.substr(0, printed.find_first_of("eE"));
  const auto point = digits.find('.');
  const std::size_t decimals = point == std::string_view::npos ? 0 : digits.size() - point - 1;
  const double scale = to_real("1" + std::string(printed.substr(digits.size()))).value_or(1);
  return 0.5 * scale * std::pow(0.1, static_cast<double>(decimals));
}

double with_more_digits(std::string_view printed, double estimate) {
  const double number = to_amount(printed).value_or(0);
  return std::abs(estimate - number) <= rounding_of(printed) ? estimate : number;
}

void check_pattern_hint(const ImportHints& hints, const ImportedLog& log) {
  const LoggedCollective* given = find_collective(hints.pattern);
  for (const LoggedRun& run : log.runs)
    if (!hints.pattern.empty() && hints.pattern != run.pattern &&
        (given == nullptr || given != find_collective(run.pattern)))
      throw InputError("{}: the log is of {}, not {}; leave out --pattern", log.file, run.pattern,
                       hints.pattern);
}

void check_ranks_hint(const ImportHints& hints, int ranks, const std::string& origin) {
  if (hints.ranks.value_or(ranks) != ranks)
    throw InputError("{}: the log lists {} ranks; leave out --ranks", origin, ranks);
}

void note_failure(ImportedLog& log, const std::string& origin, std::string_view cause) {
  log.notes.push_back({codes::log_run_failed,
                       Severity::error,
                       {Subject::other(origin)},
                       fmt::format("The run at {} failed: {}", origin, cause)});
}

void note_cut_short(ImportedLog& log, const std::string& origin) {
  log.notes.push_back(
      {codes::log_cut_short,
       Severity::warning,
       {Subject::other(origin)},
       fmt::format(
           "The run at {} stops before its last lines, so it hung, was killed or was cut off.",
           origin)});
}

Finding& add_to_warning(ImportedLog& log, FindingCode code, const std::string& place) {
  auto note = std::ranges::find(log.notes, code, &Finding::code);
  if (note == log.notes.end()) note = log.notes.insert(note, {code, Severity::warning});
  note->subjects.push_back(Subject::other(place));
  return *note;
}

void note_skipped_row(ImportedLog& log, std::size_t line) {
  Finding& note =
      add_to_warning(log, codes::log_rows_skipped, fmt::format("{}:{}", log.file, line));
  note.summary = fmt::format("Skipped {} with no readable time, starting at {}.",
                             counted(std::ssize(note.subjects), "row"), note.subjects.front().name);
}

void note_wrong_values(ImportedLog& log, const std::string& origin) {
  log.notes.push_back(
      {codes::log_wrong_values,
       Severity::error,
       {Subject::other(origin)},
       fmt::format("The run at {} delivered wrong values, so do not trust its times.", origin)});
}

}  // namespace crosstalk
