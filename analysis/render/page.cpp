#include "analysis/render/page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/render/svg.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 1060px;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.5rem; line-height: 1.3; margin-bottom: .3rem }
h2 { margin: 2.2rem 0 .2rem; padding-top: 1rem; border-top: 1px solid #ccc; font-size: 1.25rem }
.answer { font-size: 1.15rem; margin: .2rem 0 }
.aside { color: #555; font-size: .9rem; margin: .4rem 0 }
.table { overflow-x: auto; margin-top: 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #ddd; text-align: right; white-space: nowrap }
th, .label { white-space: normal } .label { text-align: left }
.tight { font-size: .8rem } .tight th, .tight td { padding: .2rem .3rem; white-space: normal }
.tight .label { overflow-wrap: anywhere; min-width: 4rem }
.stacked table, .stacked tbody { display: block } .stacked tr:first-child { display: none }
.stacked tr { display: flex; flex-wrap: wrap; border-bottom: 1px solid #999; padding: .3rem 0 }
.stacked td { border: 0; text-align: left; overflow-wrap: anywhere }
.stacked td:empty { display: none } .stacked .label { font-weight: bold }
.stacked td::before { content: attr(data-heading); display: block; color: #555; font-weight: normal }
.findings { padding: 0; list-style: none }
.findings li { margin: .4rem 0; padding: .2rem .7rem; border-left: 4px solid #999 }
.findings .warning, .findings .error { border-color: #d55e00; background: #fdf1e7 }
.charts { display: flex; flex-wrap: wrap; gap: .5rem 1rem }
figure { margin: .6rem 0; max-width: 100% }
svg { display: block; max-width: 100%; height: auto }
button { margin-left: 8px; font: inherit; font-size: .8rem; cursor: pointer }
pre { overflow-x: auto; background: #f5f5f5; padding: .7rem }
dt { font-weight: bold } summary { cursor: pointer }
@media print { button { display: none } figure { break-inside: avoid } }
</style>
)";

constexpr std::string_view tail = R"(<script>
function fitTables() {
  for (const table of document.querySelectorAll(".table")) {
    const headings = table.querySelectorAll("th");
    for (const cell of table.querySelectorAll("td"))
      cell.dataset.heading = headings[cell.cellIndex]?.textContent ?? "";
    table.className = "table";
    for (const style of ["tight", "stacked"])
      if (table.scrollWidth > table.clientWidth) table.classList.add(style);
  }
}
fitTables();
addEventListener("resize", fitTables);
addEventListener("toggle", fitTables, true);
for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector("button").addEventListener("click", () => {
    const svg = figure.querySelector("svg");
    const link = document.createElement("a");
    const text = new XMLSerializer().serializeToString(svg);
    link.href = URL.createObjectURL(new Blob([text], {type: "image/svg+xml"}));
    link.download = svg.querySelector("title").textContent.replace(/\W+/g, "-")
        .replace(/^-|-$/g, "") + ".svg";
    link.click();
  });
}
</script></body></html>
)";

}  // namespace

std::string element(std::string_view tag, std::string_view text, std::string_view style) {
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag,
                     style.empty() ? "" : fmt::format(R"( class="{}")", style), escaped(text));
}

std::string figure(const std::string& svg) {
  return "<figure>" + svg + "<button type=\"button\">Save as SVG</button></figure>\n";
}

std::string charts_section(std::string_view heading, const std::string& figures) {
  if (figures.empty()) return "";
  return element("h2", heading) + R"(<div class="charts">)" + figures + "</div>\n";
}

std::string as_html(const TextTable& table) {
  std::string footnotes;
  for (const std::string& footnote : table.footnotes) footnotes += element("p", footnote, "aside");
  if (table.rows.empty()) return footnotes;
  const auto row_of = [&](std::string_view tag, const std::vector<std::string>& cells) {
    std::string row = "<tr>";
    for (std::size_t i = 0; i < cells.size(); ++i)
      row += element(tag, cells[i], i < table.label_columns ? "label" : "");
    return row + "</tr>";
  };
  std::string html = R"(<div class="table"><table>)" + row_of("th", table.headings);
  for (const auto& cells : table.rows) html += row_of("td", cells);
  return html + "</table></div>\n" + footnotes;
}

std::string as_html(const std::vector<Finding>& findings) {
  std::string html = R"(<ul class="findings">)";
  for (const Finding& finding : findings)
    html += element("li", format_finding(finding), name_of(finding.severity));
  return html + "</ul>\n";
}

std::string folded(std::string_view heading, const std::string& html) {
  return html.empty() ? "" : "<details>" + element("summary", heading) + html + "</details>\n";
}

void ChartsFirst::add(const TextTable& table) { place(as_html(table), table.rows.size()); }

void ChartsFirst::add(std::vector<Finding> findings) {
  const auto notes = std::ranges::stable_partition(
      findings, [](const Finding& finding) { return finding.severity != Severity::info; });
  if (notes.begin() != findings.begin())
    place(as_html(std::vector(findings.begin(), notes.begin())),
          2 * (findings.size() - notes.size()));
  if (!notes.empty()) after_ += as_html(std::vector(notes.begin(), notes.end()));
}

void ChartsFirst::place(const std::string& html, std::size_t lines) {
  constexpr std::size_t most_lines = 14;
  const bool fits = lines_before_ + lines <= most_lines;
  (fits ? before_ : after_) += html;
  if (fits) lines_before_ += lines;
}

std::string ChartsFirst::around(const std::string& charts) const {
  return before_ + charts +
         (charts.empty() || after_.empty() ? "" : element("h2", "Tables and findings")) + after_;
}

std::string whole_page(const std::vector<std::string>& answer, const std::string& body) {
  std::string html =
      std::string(head) + element("title", "Crosstalk: " + answer.front()) + "</head><body>\n";
  html += element("h1", answer.front());
  for (std::size_t i = 1; i < answer.size(); ++i) html += element("p", answer[i], "answer");
  return html + body + std::string(tail);
}

}  // namespace crosstalk
