#include "bench/counters/csv_text.hpp"

#include <algorithm>

#include "core/csv.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// A row holds a counter in each column that is no label, or one, under `counter` and `value`.
void read_csv_row(const CsvRow& header, std::vector<std::string> cells, bool has_semicolons,
                  SeriesList& list) {
  if (cells.size() > header.cells.size())
    throw InputError(
        "this row has {}, and the header {}; print numbers with no thousands separator",
        counted(std::ssize(cells), "cell"), header.cells.size());
  cells.resize(header.cells.size());
  SeriesLabels labels;
  SeriesLabels others;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string heading = plain_series_name(header.cells[i]);
    if (is_series_label(heading))
      labels.emplace_back(heading, cells[i]);
    else if (!heading.empty() && !is_ignored_label(heading))
      others.emplace_back(header.cells[i], cells[i]);
  }
  // Its counts are in the other rows already.
  if (std::ranges::any_of(labels, [](const auto& label) {
        return is_among(plain_series_name(label.second), "total totals sum");
      }))
    return;
  const auto add = [&](std::string_view name, std::string_view value, std::string_view type) {
    // Where semicolons part the cells, a point often parts the thousands.
    if (has_semicolons && !value.starts_with("0.")) refuse_thousands_point(value);
    list.add(name, labels, value, type);
  };
  if (const std::string name = series_label(others, "counter metric"); !name.empty())
    return add(name, series_label(others, "value"), lower(series_label(others, "type")));
  for (const auto& other : others)
    located(fmt::format("column '{}'", other.first), [&] { add(other.first, other.second, ""); });
}

}  // namespace

void read_csv_series(std::string_view text, SeriesList& list) {
  const std::vector<CsvRow> rows = parse_csv(text, "output");
  if (rows.empty()) return;
  const auto header = std::ranges::find_if(rows, [](const CsvRow& row) {
    return row.cells.size() > 1 && std::ranges::any_of(row.cells, [](const std::string& cell) {
             return labels_switch_or_port(plain_series_name(cell));
           });
  });
  if (header == rows.end())
    throw InputError(
        "the output is neither Prometheus text nor CSV under a header such as "
        "switch,port,pause_frames,queue_depth");
  const bool has_semicolons =
      split(text, '\n')[header->line - 1].find(';') != std::string_view::npos;
  for (auto row = header; row != rows.end(); ++row) {
    // A loop over switches prints the header once for each; a ruler may lie under it.
    const bool is_ruler = join(row->cells, "").find_first_not_of("-=+`") == std::string::npos;
    if (row->cells != header->cells && !is_ruler)
      on_output_line(row->line, [&] { read_csv_row(*header, row->cells, has_semicolons, list); });
  }
}

}  // namespace crosstalk
