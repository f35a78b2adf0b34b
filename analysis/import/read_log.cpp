#include <algorithm>
#include <cmath>

#include "analysis/import/log_readers.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Without Open MPI's `[1,0]<stdout>:`, srun's `0: ` or Hydra's `[0] `.
std::string_view without_prefix(std::string_view line) {
  for (const std::string_view tag : {"<stdout>:", "<stderr>:"})
    if (const auto at = line.find(tag); at != std::string_view::npos && line.starts_with('['))
      return trim(line.substr(at + tag.size()));
  const std::string_view word = first_word(line);
  const bool is_label =
      (word.ends_with(':') && to_integer(word.substr(0, word.size() - 1))) ||
      (word.starts_with('[') && word.ends_with(']') && to_integer(word.substr(1, word.size() - 2)));
  return is_label ? trim(line.substr(word.size())) : line;
}

bool has_line(const std::vector<std::string_view>& lines, std::string_view clue) {
  return std::ranges::any_of(
      lines, [&](std::string_view line) { return line.find(clue) != std::string_view::npos; });
}

}  // namespace

std::optional<double> to_amount(std::string_view text) {
  const auto number = to_real(text);
  return number >= 0 && number < 1e15 ? number : std::nullopt;
}

void note_skipped_row(ImportedLog& log, std::size_t line) {
  const std::string place = fmt::format("{}:{}", log.file, line);
  auto note = std::ranges::find(log.notes, codes::log_rows_skipped, &Finding::code);
  if (note == log.notes.end())
    note = log.notes.insert(note, {codes::log_rows_skipped, Severity::warning});
  note->subjects.push_back(Subject::other(place));
  note->summary =
      fmt::format("Skipped {} with no readable time, starting at {}.",
                  counted(std::ssize(note->subjects), "row"), note->subjects.front().name);
}

void note_wrong_values(ImportedLog& log, const std::string& origin) {
  log.notes.push_back(
      {codes::log_wrong_values,
       Severity::error,
       {Subject::other(origin)},
       fmt::format("The run at {} delivered wrong values, so do not trust its times.", origin)});
}

ImportedLog read_log(std::string_view text, const std::string& file, const ImportHints& hints) {
  std::vector<std::string_view> lines = split(text, '\n');
  std::ranges::transform(lines, lines.begin(), without_prefix);
  const bool is_osu = has_line(lines, "# OSU ");
  const bool is_nccl = has_line(lines, "# nThread") || has_line(lines, "busbw");
  ImportedLog log{
      .file = file, .tool = is_osu ? "OSU" : "nccl-tests", .library = is_osu ? "mpi" : "nccl"};
  if (is_osu && is_nccl)
    throw InputError("{} holds output of both OSU and nccl-tests; import them separately", file);
  if (is_osu)
    read_osu(lines, hints, log);
  else if (trim(text).starts_with('{') && !is_nccl)
    read_nccl_json(text, hints, log);
  else if (is_nccl)
    read_nccl_text(lines, hints, log);
  else
    throw InputError(
        "{} is not the output of nccl-tests or of an OSU benchmark; keep its header lines, which "
        "begin with #",
        file);

  std::erase_if(log.runs, [](const LoggedRun& run) { return run.times.empty(); });
  if (log.runs.empty())
    throw InputError("{} has no times to import. {}", file,
                     log.notes.empty() ? "Its tables have no rows." : log.notes.front().summary);
  return log;
}

}  // namespace crosstalk
