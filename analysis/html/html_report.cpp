#include <fmt/core.h>

#include "analysis/html/charts.hpp"
#include "analysis/html/svg.hpp"
#include "analysis/reports.hpp"
#include "analysis/wording.hpp"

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
.label { text-align: left }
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

std::string element(std::string_view tag, std::string_view text, std::string_view style = "") {
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag,
                     style.empty() ? "" : fmt::format(R"( class="{}")", style), escaped(text));
}

std::string figure(const std::string& svg) {
  return "<figure>" + svg + "<button type=\"button\">Save as SVG</button></figure>\n";
}

std::string render(const TextTable& table) {
  if (table.rows.empty()) return "";
  const auto row_of = [&](std::string_view tag, const std::vector<std::string>& cells) {
    std::string row = "<tr>";
    for (std::size_t i = 0; i < cells.size(); ++i)
      row += element(tag, cells[i], i < table.label_columns ? "label" : "");
    return row + "</tr>";
  };
  std::string html = R"(<div class="table"><table>)" + row_of("th", table.headings);
  for (const auto& cells : table.rows) html += row_of("td", cells);
  html += "</table></div>\n";
  for (const std::string& footnote : table.footnotes) html += element("p", footnote, "aside");
  return html;
}

std::string render(const std::vector<Finding>& findings) {
  std::string html = R"(<ul class="findings">)";
  for (const Finding& finding : findings)
    html += element("li", format_finding(finding), name_of(finding.severity));
  return html + "</ul>\n";
}

Curve curve_of(std::string name, const std::optional<PhaseSummary>& phases) {
  return {std::move(name), phases && phases->figures ? &phases->distribution : nullptr};
}

bool has_times(const Curve& curve) { return curve.distribution != nullptr; }

/// A saved chart travels alone, so its title says when its figures are emulated.
std::string chart_title(const Summary& summary, std::string_view subject, std::string_view what) {
  return fmt::format("{}: {}{}", subject, what, summary.run.header.emulated ? " (emulated)" : "");
}

std::string job_section(const Summary& summary, const ArmSummary& arm, const JobSummary& job) {
  const std::string subject = job.row->name + (summary.arms.size() > 1 ? ", " + arm.name : "");
  std::string html =
      "<section>" + element("h2", subject) + element("p", describe_job(*job.row), "aside");
  std::vector<Curve> curves{curve_of("alone", job.alone), curve_of("together", job.together)};
  if (!job.together) curves.pop_back();
  if (std::ranges::none_of(curves, has_times))
    return html + element("p", "It has no times to show.") + "</section>";
  html += R"(<div class="charts">)";
  html += figure(cdf_chart(chart_title(summary, subject, "CDF of iteration times"), curves));
  html += figure(rank_heat_map(chart_title(summary, subject, "transfer time by rank"), job));
  html += figure(
      timeline_chart(chart_title(summary, subject, "iterations and counters over time"), job));
  return html + "</div>" + render(counters_table(job)) + "</section>\n";
}

/// Each job's CDF in every arm, where there are few enough arms to tell apart.
std::string arms_section(const Summary& summary) {
  if (summary.arms.size() < 2 || summary.arms.size() > distinct_styles) return "";
  std::string charts;
  for (const JobSummary& base : summary.arms.front().jobs) {
    std::vector<Curve> curves;
    for (const ArmSummary& arm : summary.arms)
      for (const JobSummary& job : arm.jobs)
        if (job.row->name == base.row->name)
          curves.push_back(curve_of(arm.name, base.together ? job.together : job.alone));
    if (std::ranges::any_of(curves, has_times))
      charts += figure(
          cdf_chart(chart_title(summary, base.row->name,
                                base.together ? "together, arm by arm" : "alone, arm by arm"),
                    curves));
  }
  return element("h2", "Arms compared") + R"(<div class="charts">)" + charts + "</div>\n";
}

std::string about_section(const RecordHeader& header) {
  constexpr std::size_t longest_input = 20000;
  std::string html =
      element("h2", "About this run") + "<details><summary>Command and versions</summary><dl>";
  for (const AboutRow& fact : header.about)
    if (!fact.value.empty()) html += element("dt", fact.key) + element("dd", fact.value);
  html += "</dl></details>\n";
  for (const InputRow& input : header.inputs)
    html += "<details>" + element("summary", input.name) +
            element("pre", input.contents.size() <= longest_input
                               ? input.contents
                               : "Too long to show; it is in the record's /inputs.") +
            "</details>\n";
  return html;
}

}  // namespace

std::string html_report(const Summary& summary) {
  const std::vector<std::string> answer = answer_sentences(summary);
  std::string html =
      std::string(head) + element("title", "Crosstalk: " + answer.front()) + "</head><body>\n";
  html += element("h1", answer.front());
  for (std::size_t i = 1; i < answer.size(); ++i) html += element("p", answer[i], "answer");
  html += element("p", describe_setting(summary), "aside");
  html += render(figures_table(summary)) + render(summary.findings) + arms_section(summary);
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs) html += job_section(summary, arm, job);
  return html + about_section(summary.run.header) + std::string(tail);
}

}  // namespace crosstalk
