#include "patterns/matrix_file.hpp"

#include <array>
#include <map>

#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Where source, destination and bytes stand in a row.
struct Layout {
  std::array<std::size_t, 3> columns{0, 1, 2};
  std::size_t width = 3;
  std::optional<std::size_t> unit;
};

constexpr std::array<std::string_view, 3> headings = {
    " source src from sender ", " destination dest dst to receiver ", " bytes size "};

std::optional<Layout> as_header(const CsvRow& row) {
  Layout layout{.width = row.cells.size()};
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const auto found = std::ranges::find_if(row.cells, [&](const std::string& cell) {
      return headings[i].find(' ' + lower(cell) + ' ') != std::string_view::npos;
    });
    if (found == row.cells.end()) return std::nullopt;
    layout.columns[i] = found - row.cells.begin();
  }
  for (std::size_t column = 0; column < row.cells.size(); ++column)
    if (lower(row.cells[column]) == "unit" || lower(row.cells[column]) == "units")
      layout.unit = column;
  return layout;
}

/// numpy.savetxt gives every number an exponent.
std::optional<std::int64_t> to_position(std::string_view text) {
  const auto real =
      text.find_first_of("eE") != std::string_view::npos ? to_real(text) : std::nullopt;
  return real ? to_integer(fmt::format("{}", *real)) : to_whole(text);
}

int parse_position(std::string_view text, int ranks) {
  const auto position = to_position(text);
  if (!position)
    throw InputError("'{}' is not a rank; the columns are source, destination and bytes", text);
  if (*position < 0 || *position >= ranks)
    throw InputError("rank {} is not in this job; a matrix numbers the job's own ranks, 0 to {}",
                     *position, ranks - 1);
  return static_cast<int>(*position);
}

Bytes size_in(const CsvRow& row, const Layout& layout) {
  const auto cell = [&](std::size_t column) {
    return column < row.cells.size() ? row.cells[column] : "";
  };
  const std::string size = cell(layout.columns[2]);
  const std::size_t next = layout.columns[2] + 1;
  // A thousands separator would have pushed the rest of the number into the next cell.
  const auto is_group = [](const std::string& text) {
    return text.size() <= 3 && to_integer(text);
  };
  if (std::ranges::count(layout.columns, next) == 0 && is_group(size) && is_group(cell(next)) &&
      cell(next).size() == 3)
    throw InputError("'{0},{1}' is ambiguous; write {0}{1}, or {0}B if the {1} is another column's",
                     size, cell(next));
  return parse_size(layout.unit ? size + cell(*layout.unit) : size);
}

/// Whether the cell after a size may be the rest of it: its thousands, its decimals or its unit.
bool continues_size(std::string_view cell) {
  const std::string_view word = first_word(cell);
  return word.find_first_of("0123456789") == 0 || is_size_unit(word);
}

/// One cell more than the columns, with several words.
bool ends_in_remark(const CsvRow& row, const Layout& layout) {
  if (row.cells.size() != layout.width + 1 || words(row.cells.back()).size() < 2) return false;
  const std::size_t next = layout.columns[2] + 1;
  return std::ranges::count(layout.columns, next) > 0 || layout.unit == next ||
         !continues_size(row.cells[next]);
}

Message parse_row(const CsvRow& row, const Layout& layout, int ranks) {
  if ((row.cells.size() > layout.width && !ends_in_remark(row, layout)) ||
      row.cells.size() <= std::ranges::max(layout.columns))
    throw InputError(
        "this row has {}; give source, destination and bytes, with no thousands separators",
        counted(std::ssize(row.cells), "cell"));
  const Message message{parse_position(row.cells[layout.columns[0]], ranks),
                        parse_position(row.cells[layout.columns[1]], ranks), size_in(row, layout)};
  if (message.source == message.destination && message.bytes > 0)
    throw InputError("rank {} sends to itself, which crosses no link; remove the row",
                     message.source);
  return message;
}

}  // namespace

Matrix parse_matrix(std::string_view text, std::string_view file, int ranks) {
  std::vector<CsvRow> rows = parse_csv(text, file);
  Layout layout;
  // Rows above a header are a title, unless they are data.
  for (auto row = rows.begin(); row != rows.end() && !to_position(row->cells.front()); ++row)
    if (const auto header = as_header(*row)) {
      layout = *header;
      rows.erase(rows.begin(), row + 1);
      break;
    }

  std::map<std::pair<int, int>, Bytes> totals;
  for (const CsvRow& row : rows)
    located(fmt::format("{}:{}", file, row.line), [&] {
      const Message message = parse_row(row, layout, ranks);
      Bytes& total = totals[{message.source, message.destination}];
      total += message.bytes;
      if (total > largest_size)
        throw InputError("this pair's rows add up to more than {}", format_size(largest_size));
    });

  Matrix matrix;
  for (const auto& [pair, bytes] : totals)
    if (bytes > 0) matrix.push_back({pair.first, pair.second, bytes});
  if (matrix.empty())
    throw InputError("{}: no traffic; give rows of source, destination and bytes", file);
  return matrix;
}

}  // namespace crosstalk
