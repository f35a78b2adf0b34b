#include "analysis/render/text_table.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <utility>

namespace crosstalk {
namespace {

std::size_t width_of(std::string_view text) {
  const auto begins_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  return std::ranges::count_if(text, begins_character);
}

}  // namespace

void TextTable::drop_column(std::string_view heading) {
  const auto column = std::ranges::find(headings, heading) - headings.begin();
  headings.erase(headings.begin() + column);
  for (auto& row : rows) row.erase(row.begin() + column);
  if (std::cmp_less(column, label_columns)) --label_columns;
}

std::string as_text(const TextTable& table) {
  std::vector<std::vector<std::string>> rows = table.rows;
  if (!rows.empty()) rows.insert(rows.begin(), table.headings);
  std::vector<std::size_t> widths(table.headings.size());
  for (const auto& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));

  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      text += (i < table.label_columns ? row[i] + padding : padding + row[i]) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  for (const std::string& footnote : table.footnotes) text += footnote + '\n';
  return text.empty() ? text : '\n' + text;
}

std::string text_page(const std::vector<std::string>& answer, const std::string& body,
                      const std::vector<Finding>& findings) {
  std::string text;
  for (const std::string& sentence : answer) text += sentence + '\n';
  text += body;
  if (!findings.empty()) text += '\n';
  for (const Finding& finding : findings) text += format_finding(finding) + '\n';
  return printable(std::move(text));
}

}  // namespace crosstalk
