#include "analysis/reports/step_tables.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

std::string two_places(std::optional<double> value) {
  return value ? fmt::format("{:.2f}", *value) : "-";
}

void drop_empty_columns(TextTable& table) {
  for (std::size_t column = table.headings.size(); column-- > table.label_columns;)
    if (std::ranges::all_of(table.rows, [&](const auto& row) { return row[column] == "-"; }))
      table.drop_column(std::string(table.headings[column]));
}

/// A letter for each part of the step: '#' where the lane is mostly busy, and '+' where at all.
std::string strip_of(const TimelineLane& lane, double step_s) {
  constexpr int width = 40;
  std::string strip;
  for (int part = 0; part < width; ++part) {
    double busy = 0;
    for (const TimelineLane::Span& span : lane.spans)
      busy += std::max(std::min(span.end_s / step_s * width, part + 1.0) -
                           std::max<double>(span.start_s / step_s * width, part),
                       0.0);
    strip += busy > 0.5 ? '#' : busy > 0 ? '+' : '.';
  }
  return strip;
}

std::vector<std::string> exposure_cells(const RecordHeader& header, const JobRow& job,
                                        const PhaseSummary& phases) {
  const Figures& figures = *phases.figures;
  const auto compute = static_cast<double>(job.step_compute_ns.value_or(0));
  const auto ideal = static_cast<double>(job.step_ideal_ns.value_or(0));
  const auto& balance = phases.balance;
  const bool is_training =
      std::ranges::count(header.dimensions, &job - header.jobs.data(), &DimensionRow::job) > 0;
  return {
      job.compute_ns > 0 || ideal > 0 ? fmt::format("{} ({:.1f}%)", format_seconds(figures.exposed),
                                                    100 * figures.exposed / figures.mean)
                                      : "-",
      is_training && ideal > compute ? fmt::format("{:.1f}%", 100 * (1 - compute / ideal)) : "-",
      two_places(figures.jct_ratio), balance ? two_places(balance->max_mean_ratio) : "-",
      balance ? two_places(balance->jain_index) : "-"};
}

}  // namespace

TextTable exposure_table(const Summary& summary) {
  TextTable table{.headings = {"arm", "job", "phase", "exposed communication", "pipeline idle",
                               "JCT ratio", "max-mean ratio", "Jain's index"},
                  .label_columns = 3};
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
        if (!phases.figures) return;
        auto& row = table.rows.emplace_back(exposure_cells(summary.run.header, *job.row, phases));
        row.insert(row.begin(), {arm.name, job.row->name, std::string(kind)});
      });
  drop_empty_columns(table);
  if (table.headings.size() == table.label_columns) return {};
  if (summary.arms.size() == 1) table.drop_column("arm");
  return table;
}

TextTable timeline_table(const Summary& summary) {
  constexpr std::size_t most_lanes = 16;
  TextTable table{.headings = {"job", "stage", "dimension", "one step", "busy"},
                  .label_columns = 4};
  for (const JobSummary& job : summary.arms.front().jobs) {
    const auto& phases = job.together ? job.together : job.alone;
    if (!phases) continue;
    const StepTimeline& timeline = phases->trials.begin()->second->step;
    const double step_s = length_of(timeline);
    if (step_s <= 0) continue;
    for (const TimelineLane& lane :
         std::span(timeline).first(std::min(timeline.size(), most_lanes)))
      table.rows.push_back({job.row->name, std::to_string(lane.stage), lane.dimension,
                            strip_of(lane, step_s), format_seconds(lane.busy_s())});
    table.footnotes.push_back(
        fmt::format("That step of {} took {}, {}{}{}.", job.row->name, format_seconds(step_s),
                    job.together ? "together" : "alone",
                    summary.arms.size() > 1 ? ", with " + summary.arms.front().name : "",
                    timeline.size() > most_lanes
                        ? fmt::format("; --json has {} more rows", timeline.size() - most_lanes)
                        : ""));
  }
  return table;
}

}  // namespace crosstalk
