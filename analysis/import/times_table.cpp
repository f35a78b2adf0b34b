#include <algorithm>
#include <cctype>
#include <span>

#include "analysis/import/collectives.hpp"
#include "analysis/import/log_readers.hpp"
#include "analysis/import/time_unit.hpp"
#include "analysis/stats/measurements.hpp"
#include "core/csv.hpp"
#include "core/decimal_comma.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "patterns/pattern.hpp"

namespace crosstalk {
namespace {

// Headings of columns that say whose time a row holds.
constexpr std::string_view size_headings =
    "size bytes nbytes msg_size message_size size_bytes msg_bytes message_bytes";
constexpr std::string_view work_headings = "rank ranks nranks collective op operation";
constexpr std::string_view run_headings = "run run_id trial";
/// What a spreadsheet calls a row that is made from the others.
constexpr std::string_view summary_labels =
    "total totals sum subtotal mean average avg median min max minimum maximum std stdev stddev";

bool is_one_of(std::string_view cell, std::string_view names) {
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return !cell.empty() && std::ranges::count(words(names), lower(cell)) > 0;
}

bool holds_number(const std::string& cell) { return cell_to_real(cell, true).has_value(); }

std::string_view cell_at(const CsvRow& row, std::size_t column) {
  return column < row.cells.size() ? std::string_view(row.cells[column]) : "";
}

/// NumPy and gnuplot write the header as a comment, which is then the last before the rows.
std::string with_header_uncommented(std::string_view text, const std::string& column) {
  const auto names_column = [&](std::string_view line) {
    return lower(line).find(lower(column)) != std::string::npos;
  };
  std::string copy(text);
  std::string_view comment;
  for (const auto line : split(text, '\n')) {
    if (is_comment(line)) {
      comment = line;
    } else if (!line.empty()) {
      if (!column.empty() && names_column(comment) && !names_column(line) &&
          std::isdigit(static_cast<unsigned char>(line.front())) != 0)
        copy[comment.data() - text.data()] = ' ';
      break;
    }
  }
  return copy;
}

class TimesTable {
 public:
  TimesTable(std::string_view text, const ImportHints& hints, ImportedLog& log)
      : log_(log), rows_(parse_csv(with_header_uncommented(text, hints.column), log.file)) {
    if (rows_.empty()) throw InputError("{} has no rows", log.file);
    if (hints.column.empty())
      take_only_column();
    else
      take_header(std::string(trim(hints.column)));
    std::erase_if(rows_, [&](const CsvRow& row) { return row.cells == header_.cells; });
    if (rows_.empty()) throw InputError("{} has no rows under its header", place_of(header_));
    const std::string_view heading = cell_at(header_, column_);
    unit_ = located(place_of(header_), [&] { return unit_of_column(heading, hints.unit); });
    log.remarks.insert(fmt::format(
        "The times are {}in {}.",
        heading.empty() ? "" : fmt::format("those of the column {}, ", heading), unit_.name));
    has_decimal_commas_ = std::ranges::any_of(
        rows_, [&](const CsvRow& row) { return shows_decimal_comma(cell_at(row, column_)); });
    const auto lines = split(text, '\n');
    const std::string_view first_line = lines[rows_.front().line - 1];
    has_only_spaces_ = first_line.find_first_of(",;\t|") == std::string_view::npos;
    if (first_line.find(';') != std::string_view::npos) check_points_are_decimal();
    if (header_.cells.size() <= 1) note_empty_rows(lines);
    if (!text.ends_with('\n')) check_last_row();
  }

  [[nodiscard]] std::vector<std::int64_t> read_times() const {
    std::vector<std::int64_t> times;
    times.reserve(rows_.size());
    for (const CsvRow& row : rows_)
      times.push_back(located(place_of(row), [&] {
        check_shape(row);
        return time_in(cell_at(row, column_));
      }));
    return times;
  }

  /// Times of different work make no distribution, and their mean is that of nothing.
  void check_other_columns() {
    for (std::size_t column = 0; column < header_.cells.size(); ++column) {
      if (column == column_) continue;
      const std::string& heading = header_.cells[column];
      const std::string_view first = cell_at(rows_.front(), column);
      const bool is_size = is_one_of(heading, size_headings);
      if (is_size) log_.size_label = fmt::format("{} {}", heading, first);
      const auto other = std::ranges::find_if(
          rows_, [&](const CsvRow& row) { return cell_at(row, column) != first; });
      if (other == rows_.end()) continue;
      if (is_size || is_one_of(heading, work_headings))
        throw InputError(
            "{}: {} changes from '{}' to '{}', and each row must be one whole iteration of the "
            "same work; split the table, or rename that column if the rows do belong together",
            place_of(*other), heading, first, cell_at(*other, column));
      if (is_one_of(heading, run_headings))
        log_.notes.push_back({codes::few_trials,
                              Severity::info,
                              {Subject::other(log_.file)},
                              fmt::format("{} changes at {}, but a file counts as one run.",
                                          heading, place_of(*other)),
                              "For a confidence interval, give each run its own file."});
    }
  }

 private:
  [[nodiscard]] std::string place_of(const CsvRow& row) const {
    return fmt::format("{}:{}", log_.file, row.line);
  }

  /// A list of times, under a heading or none.
  void take_only_column() {
    const bool has_heading = !std::ranges::any_of(rows_.front().cells, holds_number);
    const auto body = std::span(rows_).subspan(has_heading ? 1 : 0);
    if (body.empty() || !holds_number(body.front().cells.front()) || body.front().cells.size() > 1)
      throw InputError(
          "{} is not the output of nccl-tests, OSU, IMB or perftest; keep a log's header lines, "
          "or name a table's column of times with --column",
          log_.file);
    header_.line = rows_.front().line;
    if (has_heading) take_header(join(rows_.front().cells, " "));
  }

  void take_header(const std::string& name) {
    const auto is_wanted = [wanted = lower(name)](const std::string& cell) {
      return lower(cell) == wanted;
    };
    // The only heading of a table, such as "time (ms)", has no separator beside it but spaces.
    for (CsvRow& row : rows_)
      if (!holds_number(row.cells.front()) && is_wanted(join(row.cells, " ")))
        row.cells = {join(row.cells, " ")};
    const auto header = std::ranges::find_if(
        rows_, [&](const CsvRow& row) { return std::ranges::any_of(row.cells, is_wanted); });
    if (header == rows_.end()) return refuse_column(name);
    if (std::ranges::count_if(header->cells, is_wanted) > 1)
      throw InputError("{}: the column {} is there twice", place_of(*header), name);
    for (const CsvRow& row : std::span(rows_.begin(), header + 1))
      if (std::ranges::all_of(row.cells, holds_number))
        throw InputError("{}: this row of numbers is not under the header", place_of(row));
    header_ = *header;
    column_ = std::ranges::find_if(header_.cells, is_wanted) - header_.cells.begin();
    rows_.erase(rows_.begin(), header + 1);
  }

  /// Offers the headings of the last row before the numbers.
  void refuse_column(const std::string& name) const {
    const auto numbers = std::ranges::find_if(
        rows_, [](const CsvRow& row) { return std::ranges::any_of(row.cells, holds_number); });
    if (numbers == rows_.begin())
      throw InputError("{}: no header names the column '{}'", place_of(*numbers), name);
    const CsvRow& header = *std::prev(numbers);
    located(place_of(header), [&] { refuse_unknown("column", name, header.cells); });
  }

  /// A spreadsheet that separates cells with semicolons may group thousands with points.
  void check_points_are_decimal() const {
    const CsvRow* doubtful = nullptr;
    for (const CsvRow& row : rows_) {
      const auto parts = split(cell_at(row, column_), '.');
      if (parts.size() != 2) continue;
      if (parts[0] == "0" || parts[0].size() > 3 || parts[1].size() != 3) return;
      if (doubtful == nullptr) doubtful = &row;
    }
    if (doubtful != nullptr)
      throw InputError(
          "{}: '{}' is ambiguous between semicolons; remove the point if it groups thousands, or "
          "else separate the cells with commas",
          place_of(*doubtful), cell_at(*doubtful, column_));
  }

  /// In a table of one column, an empty row may be a time that is missing.
  void note_empty_rows(const std::vector<std::string_view>& lines) {
    int next = header_.line + 1;
    for (const CsvRow& row : rows_) {
      for (; next < row.line; ++next)
        if (!is_comment(lines[next - 1])) note_skipped_row(log_, next);
      next = row.line + 1;
    }
  }

  /// A number that lost its last digits would still read as one.
  void check_last_row() const {
    const CsvRow& last = rows_.back();
    if (rows_.size() > 1 && last.cells.size() == column_ + 1 &&
        last.cells.size() < rows_[rows_.size() - 2].cells.size())
      throw InputError("{}: the file ends in the middle of this row; remove it", place_of(last));
  }

  void check_shape(const CsvRow& row) const {
    const std::size_t width = std::max<std::size_t>(header_.cells.size(), 1);
    if (row.cells.size() > width)
      throw InputError("the row has {} cells and the header {}; quote those that hold a comma",
                       row.cells.size(), width);
    // Spaces cannot mark an empty cell, nor be told from those inside a heading.
    if (has_only_spaces_ && row.cells.size() < width)
      throw InputError("the row has {} and the header {}; separate them with commas",
                       counted(std::ssize(row.cells), "cell"), width);
    // A label that every row has, such as a reduction's "sum", makes no summary.
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      if (const std::string& cell = row.cells[column]; cell != cell_at(rows_.front(), column) &&
                                                       !holds_number(cell) &&
                                                       is_one_of(cell, summary_labels))
        throw InputError("the row '{}' is a summary and not an iteration; remove it", cell);
  }

  [[nodiscard]] std::int64_t time_in(std::string_view cell) const {
    if (cell.empty()) throw InputError("the row has no time; fill it in, or remove the row");
    const bool has_point = cell.find('.') != std::string_view::npos;
    if (has_decimal_commas_ ? has_point : cell.find(',') != std::string_view::npos)
      throw InputError(
          "'{}' is ambiguous; write every time with a decimal point, and no thousands separator",
          cell);
    const auto value = cell_to_real(cell, has_decimal_commas_);
    if (!value || *value <= 0)
      throw InputError("'{}' is not a time, which is a plain number above zero",
                       cell.substr(0, 80));
    const auto ns = to_iteration_ns(*value * unit_.nanoseconds);
    if (!ns || *value * unit_.nanoseconds < 1)
      throw InputError("{} {} is not from 1 ns to a day; check the column and its unit", cell,
                       unit_.name);
    return *ns;
  }

  ImportedLog& log_;
  std::vector<CsvRow> rows_;  ///< under the header
  CsvRow header_;
  std::size_t column_ = 0;
  TimeUnit unit_;
  bool has_decimal_commas_ = false;
  bool has_only_spaces_ = false;
};

/// A scenario's pattern keeps its name, so that `compare` finds the same work in a measured run.
void name_pattern(const std::string& given, LoggedRun& run, ImportedLog& log) {
  const std::string name = lower(trim(given));
  const auto ranks = static_cast<int>(run.hosts.size());
  const std::string prefix = name.substr(0, name.find(':') + 1);
  if (prefix == "mpi:" || prefix == "nccl:") log.library = prefix.substr(0, prefix.size() - 1);
  if (const LoggedCollective* collective = find_collective(name)) {
    const bool is_own = std::ranges::count(all_patterns(), name, &Pattern::name) > 0;
    run.pattern = is_own ? name : prefix + std::string(collective->name);
    if (ranks > 0) run.bus_factor = collective->bus_factor(ranks);
    return;
  }
  const Pattern& pattern = *located("--pattern", [&] { return &find_pattern(name); });
  run.pattern = pattern.name;
  if (ranks > 1 && pattern.bus_factor != nullptr) run.bus_factor = pattern.bus_factor(ranks);
}

}  // namespace

void read_times_table(std::string_view text, const ImportHints& hints, ImportedLog& log) {
  log.tool = "iteration times";
  log.library = not_known;
  TimesTable table(text, hints, log);
  LoggedTime time{.size = hints.size, .iteration_ns = table.read_times()};
  time.iterations = std::ssize(time.iteration_ns);
  table.check_other_columns();

  LoggedRun& run = log.runs.emplace_back(LoggedRun{.pattern = not_known});
  run.hosts.resize(hints.ranks.value_or(0));
  if (!hints.pattern.empty()) name_pattern(hints.pattern, run, log);
  run.times.push_back(std::move(time));
}

}  // namespace crosstalk
