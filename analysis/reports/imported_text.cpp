#include "analysis/reports/imported_text.hpp"

#include <fmt/format.h>

#include "analysis/reports/summary_text.hpp"
#include "analysis/stats/sweeps.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

/// For each job of a log's size sweep, its best bandwidth.
std::vector<std::string> describe_peaks(const Summary& summary) {
  std::vector<std::string> sentences;
  for (const Sweep& sweep : size_sweeps(summary)) {
    const SweepPoint& peak = *std::ranges::max_element(sweep.points, {}, &SweepPoint::bandwidth);
    const Figures& figures = *peak.figures;
    // One size may be a test of latency, whose bandwidth says little.
    const std::string time = sweep.points.size() > 1 ? "" : ", in " + format_seconds(figures.mean);
    sentences.push_back(
        peak.bandwidth() > 0
            ? fmt::format("{} reaches {} {} at {}{}, by the log's averages.", sweep.name,
                          figures.bus_bandwidth ? "a bus bandwidth of" : "a bandwidth of",
                          format_bandwidth(peak.bandwidth()), format_size(peak.job->row->size),
                          time)
            : fmt::format("{} takes {}, by the log's average.", sweep.name,
                          format_seconds(figures.mean)));
  }
  if (sentences.empty()) sentences.emplace_back("The log gave no times.");
  return sentences;
}

/// For each job, at the size where it is largest.
std::vector<std::string> describe_slowdowns(const Summary& summary) {
  std::map<std::string, std::vector<const JobSummary*>> by_name;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      if (job.slowdown) by_name[job.row->name].push_back(&job);
  std::vector<std::string> sentences;
  for (const auto& [name, sizes] : by_name) {
    const JobSummary& worst = **std::ranges::max_element(
        sizes, {}, [](const JobSummary* job) { return job->slowdown.value().value; });
    const std::string where =
        sizes.size() > 1 ? fmt::format(" at its worst size, {}", format_size(worst.row->size)) : "";
    sentences.push_back(fmt::format(
        "{} {}.", name,
        describe_change(less_one(worst.slowdown.value()), {"slower", "faster", "slowdown"},
                        "together than alone" + where)));
  }
  return sentences;
}

}  // namespace

bool has_phases_together(const Summary& summary) {
  return std::ranges::any_of(summary.run.phases, [](const PhaseRow& phase) { return !phase.job; });
}

bool has_iteration_times(const Summary& summary) {
  return std::ranges::any_of(summary.run.trials, [](const std::map<int, JobTrial>& phase) {
    return !phase.empty() && !phase.begin()->second.sorted_ns.empty();
  });
}

std::vector<std::string> imported_sentences(const Summary& summary) {
  std::vector<std::string> sentences = describe_slowdowns(summary);
  if (sentences.empty() && summary.arms.size() == 1 && has_iteration_times(summary))
    sentences = result_sentences(summary);
  return sentences.empty() ? describe_peaks(summary) : sentences;
}

std::string describe_import(const Summary& summary) {
  const RecordHeader& header = summary.run.header;
  const std::string together = header.fact("log_together");
  const std::string remarks = header.fact("remarks");
  return fmt::format("Imported from {}{}, a log of {}.{}{}", header.fact("log"),
                     together.empty() ? "" : " (alone) and " + together + " (together)",
                     header.fact("imported"),
                     has_iteration_times(summary) ? "" : " Every time is an average.",
                     remarks.empty() ? "" : ' ' + remarks);
}

TextTable cdf_table(const Summary& summary) {
  TextTable table{.headings = {"CDF of", "phase"}, .label_columns = 2};
  if (!summary.run.is_imported()) return table;
  for (const double share : cdf_shares)
    table.headings.push_back(share == 0   ? "min"
                             : share == 1 ? "max"
                                          : fmt::format("p{:g}", 100 * share));
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
        if (!phases.has_distribution()) return;
        auto& row = table.rows.emplace_back();
        row = {job.row->name + (summary.arms.size() > 1 ? ", " + arm.name : ""), std::string(kind)};
        for (const double share : cdf_shares)
          row.push_back(format_seconds(seconds(Duration(phases.distribution.quantile(share)))));
      });
  return table;
}

}  // namespace crosstalk
