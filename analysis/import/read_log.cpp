#include <algorithm>
#include <array>

#include "analysis/import/line_prefixes.hpp"
#include "analysis/import/log_readers.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct TextFormat {
  const char* tool;
  const char* library;
  std::array<std::string_view, 2> clues;  ///< either of which only its logs hold
  void (*read)(const std::vector<std::string_view>&, const ImportHints&, ImportedLog&);

  [[nodiscard]] bool has_clue(std::string_view text) const {
    return std::ranges::any_of(
        clues, [&](std::string_view clue) { return text.find(clue) != std::string_view::npos; });
  }
};

constexpr TextFormat nccl_tests{"nccl-tests", "nccl", {"# nThread", "busbw"}, read_nccl_text};
constexpr std::array text_formats{
    TextFormat{"OSU", "mpi", {"# OSU ", "# OSU "}, read_osu}, nccl_tests,
    TextFormat{"IMB", "mpi", {"# Benchmarking ", "#repetitions"}, read_imb},
    TextFormat{"perftest", "verbs", {"#iterations", "Dual-port"}, read_perftest}};

const TextFormat* text_format_of(std::string_view text, const std::string& file) {
  const TextFormat* found = nullptr;
  for (const TextFormat& format : text_formats) {
    if (!format.has_clue(text)) continue;
    if (found != nullptr)
      throw InputError("{} holds output of both {} and {}; import them separately", file,
                       found->tool, format.tool);
    found = &format;
  }
  return found;
}

void read_any_format(std::string_view text, const ImportHints& hints, ImportedLog& log) {
  const bool is_json = trim(text).starts_with('{');
  // A table's own headings may be a log's words, such as busbw.
  const TextFormat* format =
      is_json || hints.column.empty() ? text_format_of(text, log.file) : nullptr;
  if (format == nullptr && !is_json) return read_times_table(text, hints, log);

  const TextFormat& source = format != nullptr ? *format : nccl_tests;
  log.tool = source.tool;
  log.library = source.library;
  if (hints.size || !hints.column.empty() || !hints.unit.empty())
    throw InputError(
        "{} is read as a log of {}, which gives its own sizes and units; leave out --column, "
        "--unit and --size",
        log.file, log.tool);
  if (format == nullptr) return read_nccl_json(text, hints, log);
  std::vector<std::string_view> lines = split(text, '\n');
  const auto heading = std::ranges::find_if(lines, [&](std::string_view line) {
    return line.find('#') != std::string_view::npos && format->has_clue(line);
  });
  remove_prefixes(lines, heading == lines.end() ? "" : *heading);
  format->read(lines, hints, log);
}

}  // namespace

ImportedLog read_log(std::string_view text, const std::string& file, const ImportHints& hints) {
  ImportedLog log{.file = file};
  read_any_format(text, hints, log);
  std::erase_if(log.runs, [](const LoggedRun& run) { return run.times.empty(); });
  if (log.runs.empty())
    throw InputError("{} has no times to import. {}", file,
                     log.notes.empty() ? "Its tables have no rows." : log.notes.front().summary);
  return log;
}

}  // namespace crosstalk
