#include <fmt/core.h>

#include "analysis/reports.hpp"
#include "analysis/wording.hpp"

namespace crosstalk {
namespace {

std::size_t width_of(std::string_view text) {
  const auto begins_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  return std::ranges::count_if(text, begins_character);
}

std::string render(const TextTable& table) {
  std::vector<std::vector<std::string>> rows = table.rows;
  rows.insert(rows.begin(), table.headings);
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
  return text;
}

}  // namespace

std::string text_report(const Summary& summary) {
  std::string text;
  for (const std::string& sentence : answer_sentences(summary)) text += sentence + '\n';
  text += '\n' + describe_setting(summary) + '\n';
  if (const TextTable table = figures_table(summary); !table.rows.empty())
    text += '\n' + render(table);
  if (!summary.findings.empty()) text += '\n';
  for (const Finding& finding : summary.findings) text += format_finding(finding) + '\n';
  // A stranger's record must not be able to steer the terminal.
  std::ranges::replace_if(
      text, [](char byte) { return (byte & 0xe0) == 0 && byte != '\n'; }, '?');
  return text;
}

}  // namespace crosstalk
