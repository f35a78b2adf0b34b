#include <fmt/format.h>

#include "analysis/fabric/drawing.hpp"
#include "analysis/render/page.hpp"
#include "analysis/render/svg.hpp"
#include "analysis/reports/counter_tables.hpp"
#include "analysis/reports/html/charts.hpp"
#include "analysis/reports/job_tables.hpp"
#include "analysis/reports/reports.hpp"
#include "analysis/reports/step_tables.hpp"
#include "analysis/reports/summary_text.hpp"
#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "analysis/reports/verdict/verdict_parts.hpp"
#include "analysis/stats/recorded_fabric.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// A saved chart travels alone, so its title says when its figures are emulated or imported.
std::string chart_title(const Summary& summary, std::string_view subject, std::string_view what) {
  const std::string_view origin = summary.run.origin();
  return fmt::format("{}: {}{}", subject, what,
                     origin == "measured" ? "" : fmt::format(" ({})", origin));
}

std::string job_section(const Summary& summary, const ArmSummary& arm, const JobSummary& job) {
  const std::string subject = job.row->name + (summary.arms.size() > 1 ? ", " + arm.name : "");
  std::string html = "<section>" + element("h2", subject);
  std::vector<Curve> curves{curve_of("alone", job.alone), curve_of("together", job.together)};
  if (!job.together) curves.pop_back();
  const auto cdf = [&] {
    return figure(cdf_chart(chart_title(summary, subject, "CDF of iteration times"), curves));
  };
  // Another tool's times have no ranks, no clock and no counters.
  if (summary.run.is_imported())
    return std::ranges::any_of(curves, has_times)
               ? html + R"(<div class="charts">)" + cdf() + "</div></section>\n"
               : "";
  html += element("p", describe_job(*job.row), "aside");
  if (std::ranges::none_of(curves, has_times))
    return html + element("p", "It has no times to show.") + "</section>";
  html += R"(<div class="charts">)" + cdf();
  html += figure(rank_heat_map(chart_title(summary, subject, "transfer time by rank"), job));
  html += figure(
      timeline_chart(chart_title(summary, subject, "iterations and counters over time"), job));
  job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
    if (const StepTimeline& step = phases.trials.begin()->second->step; length_of(step) > 0)
      html +=
          figure(step_chart(chart_title(summary, subject, fmt::format("one step {}", kind)), step));
  });
  TextTable counters = counters_table(job);
  const TextTable still{.footnotes = std::exchange(counters.footnotes, {})};
  return html + "</div>" + as_html(counters) +
         folded("Counters that stayed at zero, or are absent", as_html(still)) + "</section>\n";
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
  return charts_section("Arms compared", charts);
}

std::string gains_section(const Summary& summary) {
  constexpr int most_charts = 24;
  std::string charts;
  int count = 0;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      if (job.trial_gains.size() > 1 && ++count <= most_charts)
        charts +=
            figure(gain_chart(chart_title(summary, job.row->name, "gain with " + arm.name), job));
  return charts_section("Gains, trial by trial", charts);
}

std::string sweeps_section(const Summary& summary) {
  std::map<std::string, std::vector<Sweep>> by_pattern;
  for (Sweep& sweep : size_sweeps(summary))
    if (is_drawable(sweep))
      by_pattern[sweep.points.front().job->row->pattern].push_back(std::move(sweep));
  std::string charts;
  for (const auto& [pattern, sweeps] : by_pattern)
    charts += figure(sweep_chart(chart_title(summary, pattern, "bandwidth by size"), sweeps));
  return charts_section("Sizes compared", charts);
}

/// The record's fabric, or else why it cannot be drawn.
struct FabricToDraw {
  std::optional<Fabric> fabric;
  std::string excuse;
};

FabricToDraw fabric_to_draw(const RecordHeader& header) {
  try {
    return {recorded_fabric(header)};
  } catch (const InputError& error) {
    return {.excuse = element("p", fmt::format("There is no drawing: {}.", error.what()), "aside")};
  }
}

/// A verdict has drawn the fabric already.
std::string fabric_section(const Summary& summary, const FabricToDraw& given, bool has_verdict) {
  constexpr std::size_t most_drawings = 6;
  const std::optional<Fabric>& fabric = given.fabric;
  if (!fabric) return given.excuse;
  std::string drawings;
  for (std::size_t arm = 0; arm < std::min(summary.arms.size(), most_drawings); ++arm)
    if (const auto use = link_use(*fabric, summary.arms[arm]); !use.empty())
      drawings += figure(draw_fabric(
          *fabric,
          chart_title(summary, summary.arms.size() > 1 ? summary.arms[arm].name : "All jobs",
                      "planned link loads at the measured pace"),
          use));
  if (has_verdict) return charts_section("The collectives' link loads", drawings);
  if (drawings.empty()) drawings = figure(draw_fabric(*fabric, summary.run.header.fact("fabric")));
  return charts_section("The fabric", drawings);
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
  const FabricToDraw given = fabric_to_draw(summary.run.header);
  const auto verdict = recorded_verdict(summary.run.header);
  std::string html;
  if (verdict)
    html = verdict_section(*verdict, given.fabric ? &*given.fabric : nullptr) +
           element("h2", "Collectives");
  html += element("p", describe_setting(summary), "aside");
  ChartsFirst lists;
  lists.add(verdict ? findings_beyond(*verdict, summary.findings) : summary.findings);
  for (const TextTable& table : {figures_table(summary), traffic_table(summary),
                                 exposure_table(summary), gpu_table(summary)})
    lists.add(table);
  std::string charts = sweeps_section(summary) + gains_section(summary) + arms_section(summary);
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs) charts += job_section(summary, arm, job);
  return whole_page(answer_sentences(summary),
                    html +
                        lists.around(charts + fabric_section(summary, given, verdict.has_value())) +
                        about_section(summary.run.header));
}

}  // namespace crosstalk
