#include <fmt/core.h>

#include "analysis/counter_tables.hpp"
#include "analysis/html/charts.hpp"
#include "analysis/html/page.hpp"
#include "analysis/html/svg.hpp"
#include "analysis/reports.hpp"
#include "analysis/wording.hpp"

namespace crosstalk {
namespace {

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
  return html + "</div>" + as_html(counters_table(job)) + "</section>\n";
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
  std::string html = element("p", describe_setting(summary), "aside");
  html += as_html(figures_table(summary)) + as_html(traffic_table(summary)) +
          as_html(summary.findings) + arms_section(summary);
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs) html += job_section(summary, arm, job);
  return whole_page(answer_sentences(summary), html + about_section(summary.run.header));
}

}  // namespace crosstalk
