#include "topology/formats/csv_table.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

bool is_csv_header(std::string_view line, NeededColumns needed) {
  if (std::ranges::count(line, '"') % 2 != 0) return false;
  const std::vector<CsvRow> rows = parse_csv(line, "");
  return !rows.empty() && !needed(rows.front().cells).empty();
}

CsvTable read_csv_table(const TextFile& file, NeededColumns needed, std::string_view example,
                        std::vector<std::string>& notes) {
  std::vector<CsvRow> rows = parse_csv(file.text, file.path);
  const auto header =
      std::ranges::find_if(rows, [&](const CsvRow& row) { return !needed(row.cells).empty(); });
  if (header == rows.end())
    throw InputError("{}: no row is a header such as {}, with the separator of the others",
                     file.path, example);
  const std::vector<std::size_t> columns = needed(header->cells);
  const auto above = std::count_if(rows.begin(), header, [&](const CsvRow& row) {
    return std::ranges::all_of(columns, [&](std::size_t column) {
      return column < row.cells.size() && !row.cells[column].empty();
    });
  });
  if (above > 0)
    notes.push_back(
        fmt::format("Not read: {} above the header at {}:{}. If the sheet was sorted, move the "
                    "header to the top.",
                    counted(above, "row"), file.path, header->line));
  CsvTable table{*header};
  for (auto row = header + 1; row != rows.end(); ++row) {
    if (row->cells.size() > header->cells.size())
      throw InputError("{}:{}: this row has {} cells, and the header {}", file.path, row->line,
                       row->cells.size(), header->cells.size());
    if (row->cells != header->cells) table.rows.push_back(std::move(*row));
  }
  return table;
}

}  // namespace crosstalk
