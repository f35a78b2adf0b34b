#include <fmt/format.h>

#include "analysis/reports/reports.hpp"
#include "core/csv.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string cell(std::optional<double> value, double scale = 1) {
  return value ? fmt::format("{:.9g}", *value * scale) : "";
}

std::string figure_cells(const std::optional<Figures>& figures) {
  if (!figures) return ",,,,";
  return join({cell(figures->mean), cell(figures->p50), cell(figures->p99),
               cell(figures->algorithm_bandwidth, 1e-9), cell(figures->bus_bandwidth, 1e-9)},
              ",");
}

std::string estimate_cells(const std::optional<Estimate>& estimate, bool applies) {
  if (!estimate || !applies) return ",,";
  if (!estimate->ci95) return cell(estimate->value) + ",,";
  return join({cell(estimate->value), cell(estimate->ci95->low), cell(estimate->ci95->high)}, ",");
}

std::string traffic_cells(const JobTraffic* traffic) {
  if (traffic == nullptr) return ",,,";
  return fmt::format("{:.0f},{:.0f},{},{}", traffic->nic_bytes, traffic->in_host_bytes,
                     traffic->nics, traffic->nics_loaded);
}

}  // namespace

std::string csv_report(const Summary& summary) {
  std::string text =
      "arm,job,phase,pattern,size,ranks,transport,iterations,mean_s,p50_s,p99_s,algbw_GBps,"
      "busbw_GBps,slowdown,slowdown_low,slowdown_high,gain,gain_low,gain_high,p99_rough,emulated,"
      "complete,nic_bytes,in_host_bytes,nics,nics_loaded,imported,expected_s\n";
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
        const bool is_together = kind == "together";
        text += fmt::format(
            "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", csv_text_cell(arm.name),
            csv_text_cell(job.row->name), kind, csv_text_cell(job.row->pattern),
            knows_size(summary.run.header) ? std::to_string(job.row->size) : "",
            knows_ranks(summary.run.header) ? std::to_string(job.ranks->size()) : "",
            csv_text_cell(job.row->transport),
            phases.figures && phases.iterations == 0 ? "" : std::to_string(phases.iterations),
            figure_cells(phases.figures), estimate_cells(job.slowdown, is_together),
            estimate_cells(job.gain, is_together || !job.together), phases.p99_is_rough(),
            summary.run.header.emulated, summary.run.complete, traffic_cells(job.traffic),
            summary.run.is_imported(), cell(phases.expected));
      });
  return printable(std::move(text));
}

}  // namespace crosstalk
