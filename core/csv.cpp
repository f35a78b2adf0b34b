#include "core/csv.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

bool is_content(std::string_view line) { return !line.empty() && !is_comment(line); }

/// The separator found on most lines. A comma loses ties, since it may also sit inside numbers.
char detect_separator(const std::vector<std::string_view>& lines) {
  char best = ' ';
  std::ptrdiff_t most = 0;
  for (const char candidate : {';', '\t', '|', ','}) {
    const auto count = std::ranges::count_if(lines, [&](std::string_view line) {
      return is_content(line) && line.find(candidate) != std::string_view::npos;
    });
    if (count > most) {
      best = candidate;
      most = count;
    }
  }
  // It may be only in a title, above rows that are set apart by spaces.
  const auto last = std::find_if(lines.rbegin(), lines.rend(), is_content);
  const bool is_stray = 2 * most < std::ranges::count_if(lines, is_content) &&
                        last->find(best) == std::string_view::npos;
  return is_stray ? ' ' : best;
}

/// Takes one row off the front of `text`, counting its lines in `line`.
std::vector<std::string> take_row(std::string_view& text, char separator, int& line) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  while (!text.empty()) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == '\n') ++line;
    if (letter == '\n' && !quoted) break;
    if (letter == '"' && quoted && text.starts_with('"')) {
      cells.back() += '"';
      text.remove_prefix(1);
    } else if (letter == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (letter != separator || quoted) {
      cells.back() += letter;
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  if (quoted) throw InputError("a quotation mark is never closed");
  for (std::string& cell : cells) cell = std::string(trim(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace

bool is_comment(std::string_view line) {
  constexpr std::array errors{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"};
  const bool heads_row_numbers = (line.starts_with("#,") || line.starts_with("#;")) &&
                                 line.find_first_not_of("#,; ") != std::string_view::npos;
  return line.starts_with('#') && !heads_row_numbers &&
         std::ranges::none_of(errors, [&](const char* error) { return line.starts_with(error); });
}

std::vector<CsvRow> parse_csv(std::string_view text, std::string_view file) {
  const auto lines = split(text, '\n');
  const char separator = detect_separator(lines);
  std::vector<CsvRow> rows;
  for (int line = 1; !text.empty();) {
    if (!is_content(lines[line - 1])) {
      text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
      ++line;
      continue;
    }
    CsvRow row{.line = line};
    row.cells =
        located(fmt::format("{}:{}", file, line), [&] { return take_row(text, separator, line); });
    if (!row.cells.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

std::string csv_text_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",\"\n\r") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace crosstalk
