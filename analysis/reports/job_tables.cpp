#include "analysis/reports/job_tables.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/reports/imported_text.hpp"
#include "analysis/reports/summary_text.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

/// The policy, and how the paths were learnt.
std::string describe_paths(const JobSummary& job) {
  std::set<std::string> methods;
  job.for_each_kind([&](std::string_view, const PhaseSummary& phases) {
    for (const auto& [number, trial] : phases.trials)
      methods.insert(trial->paths_learnt.begin(), trial->paths_learnt.end());
  });
  return methods.empty()
             ? job.row->paths
             : fmt::format("{} ({})", job.row->paths, join({methods.begin(), methods.end()}));
}

std::vector<std::string> figure_cells(const PhaseSummary& phases) {
  if (!phases.figures) {
    std::vector<std::string> cells(7, "-");
    cells.front() = phases.starved ? "starved" : "0";
    return cells;
  }
  const auto bandwidth = [](std::optional<double> value) {
    return value ? format_bandwidth(*value) : "-";
  };
  const Figures& figures = *phases.figures;
  return {phases.iterations > 0 ? std::to_string(phases.iterations) : "-",
          format_seconds(figures.mean),
          format_time(phases.expected),
          format_time(figures.p50),
          (phases.p99_is_rough() ? "~" : "") + format_time(figures.p99),
          bandwidth(figures.algorithm_bandwidth),
          bandwidth(figures.bus_bandwidth)};
}

void drop_unmeasured_columns(TextTable& table, const Summary& summary) {
  const bool is_imported = summary.run.is_imported();
  const bool is_only_alone = is_imported ? !has_phases_together(summary)
                                         : summary.run.header.jobs.size() == summary.arms.size();
  if (is_only_alone)
    for (const auto* heading : {"slowdown (95%)", "at p99"}) table.drop_column(heading);
  if (summary.arms.size() == 1) table.drop_column("arm");
  if (std::ranges::none_of(summary.run.header.jobs,
                           [](const JobRow& job) { return job.expected_alone_s.has_value(); }))
    table.drop_column("expected");
  if (is_imported && is_only_alone) table.drop_column("phase");
  if (is_imported && !has_iteration_times(summary)) {
    for (const auto* heading : {"p50", "p99"}) table.drop_column(heading);
    if (!is_only_alone) table.drop_column("at p99");
  }
}

}  // namespace

TextTable figures_table(const Summary& summary) {
  TextTable table{.headings = {"arm", "job", "phase", "iterations", "mean", "expected", "p50",
                               "p99", "algbw", "busbw", "slowdown (95%)", "at p99", "gain (95%)"},
                  .label_columns = 3};
  bool any_rough = false;
  bool any_gain = false;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs) {
      job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
        auto& row = table.rows.emplace_back(figure_cells(phases));
        row.insert(row.begin(), {arm.name, job.row->name, std::string(kind)});
        const bool is_last = kind == "together" || !job.together;
        const auto times = [](double value) { return fmt::format("{:.3f}", value); };
        row.push_back(kind == "together" ? format_estimate(job.slowdown, times) : "");
        row.push_back(
            kind == "together" && job.slowdown_p99 ? fmt::format("{:.2f}", *job.slowdown_p99) : "");
        row.push_back(is_last ? format_estimate(job.gain, signed_percent) : "");
        any_gain |= job.gain.has_value();
        any_rough |= phases.figures && phases.p99_is_rough();
      });
    }
  if (!any_gain) table.drop_column("gain (95%)");
  drop_unmeasured_columns(table, summary);
  if (any_rough) table.footnotes.emplace_back("~ marks a rough p99, from under 100 iterations.");
  return table;
}

TextTable gpu_table(const Summary& summary) {
  TextTable table{
      .headings = {"arm", "wasted GPU-seconds, in an iteration of each job", "GPU use together"},
      .label_columns = 1};
  for (const ArmSummary& arm : summary.arms)
    if (arm.gpu_use && arm.gpu_use->share > 0)
      table.rows.push_back({arm.name, fmt::format("{:.3f}", arm.gpu_use->wasted_s),
                            fmt::format("{:.1f}%", 100 * arm.gpu_use->share)});
  if (summary.arms.size() == 1) table.drop_column("arm");
  return table;
}

TextTable traffic_table(const Summary& summary) {
  TextTable table{.headings = {"arm", "job", "an iteration's bytes through NICs", "inside hosts",
                               "NICs loaded", "share together", "paths"},
                  .label_columns = 2};
  const auto size = [](double bytes) { return format_size(static_cast<Bytes>(bytes)); };
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      if (const JobTraffic* traffic = job.traffic)
        table.rows.push_back(
            {arm.name, job.row->name, size(traffic->nic_bytes), size(traffic->in_host_bytes),
             fmt::format("{} of {}", traffic->nics_loaded, traffic->nics),
             job.share ? fmt::format("{:.1f}%", 100 * *job.share) : "-", describe_paths(job)});
  if (summary.run.header.jobs.size() == summary.arms.size()) table.drop_column("share together");
  if (summary.arms.size() == 1) table.drop_column("arm");
  return table;
}

}  // namespace crosstalk
