#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crosstalk {

struct CsvRow {
  int line = 0;
  std::vector<std::string> cells;
};

/// A line that begins with `#`, unless that is a spreadsheet's error or the heading of a column.
bool is_comment(std::string_view line);

/// The rows of a table separated by commas, semicolons, tabs, bars or spaces. Cells are trimmed
/// and unquoted; empty rows, `#` comments and empty cells at a row's end are dropped.
std::vector<CsvRow> parse_csv(std::string_view text, std::string_view file);

/// Quotes a cell where needed, and keeps a spreadsheet from taking it for a formula.
std::string csv_text_cell(std::string_view text);

}  // namespace crosstalk
