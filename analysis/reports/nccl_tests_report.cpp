#include <fmt/format.h>

#include "analysis/import/collectives.hpp"
#include "analysis/render/text_table.hpp"
#include "analysis/reports/reports.hpp"
#include "analysis/stats/sweeps.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

std::string header_of(const Summary& summary, const Sweep& sweep) {
  const JobSummary& job = *sweep.points.front().job;
  const LoggedCollective* collective = find_collective(job.row->pattern);
  std::string text =
      one_line(fmt::format("# Crosstalk, {}: {}, over {}. Both halves hold the one measurement.",
                           summary.run.origin(), sweep.name, job.row->transport));
  text += '\n' +
          one_line("# Collective test starting: " +
                   (collective != nullptr ? std::string(collective->program) : job.row->pattern));
  text += "\n#\n# Using devices\n";
  for (std::size_t i = 0; knows_ranks(summary.run.header) && i < job.ranks->size(); ++i)
    text += one_line(fmt::format("#  Rank {:2} Group  0 Pid      0 on {:>10} device  0", i,
                                 summary.run.header.ranks[(*job.ranks)[i]].host)) +
            '\n';
  constexpr std::string_view layout = "# {:>10}  {:>12}  {:>8}  {:>6}  {:>6}";
  constexpr std::string_view names = "     time   algbw   busbw  #wrong";
  constexpr std::string_view units = "     (us)  (GB/s)  (GB/s)        ";
  return text + fmt::format("#\n#{:62}out-of-place{:23}in-place\n", "", "") +
         fmt::format(layout, "size", "count", "type", "redop", "root") +
         fmt::format("{0}{0}\n", names) + fmt::format(layout, "(B)", "(elements)", "", "", "") +
         fmt::format("{0}{0}\n", units);
}

/// A run stops at a wrong byte, so one that was recorded had none. A log's own check is not kept.
std::string row_of(const SweepPoint& point, bool was_checked) {
  const JobRow& job = *point.job->row;
  const LoggedCollective* collective = find_collective(job.pattern);
  const std::int64_t shares =
      collective != nullptr && collective->is_shared_out ? std::ssize(*point.job->ranks) : 1;
  const bool sums = collective != nullptr && collective->sums;
  const std::string half =
      fmt::format("  {:7.2f}  {:6.2f}  {:6.2f}  {:>6}", point.figures->mean_transfer * 1e6,
                  point.figures->algorithm_bandwidth.value_or(0) / 1e9, point.bandwidth() / 1e9,
                  was_checked ? "0" : "N/A");
  return fmt::format("{:12}  {:12}  {:>8}  {:>6}  {:6}{}{}\n", job.size, job.size / shares, "uint8",
                     sums ? "sum" : "none", -1, half, half);
}

}  // namespace

std::string nccl_tests_report(const Summary& summary) {
  if (!knows_size(summary.run.header))
    throw InputError("the layout of nccl-tests needs a size; import the times again with --size");
  std::string text;
  for (const Sweep& sweep : size_sweeps(summary)) {
    text += header_of(summary, sweep);
    double sum = 0;
    for (const SweepPoint& point : sweep.points) {
      text += row_of(point, !summary.run.is_imported());
      sum += point.bandwidth() / 1e9;
    }
    if (!summary.run.is_imported()) text += "# Out of bounds values : 0 OK\n";
    text += fmt::format("# Avg bus bandwidth    : {:g}\n#\n",
                        sum / static_cast<double>(sweep.points.size()));
  }
  return printable(text);
}

}  // namespace crosstalk
