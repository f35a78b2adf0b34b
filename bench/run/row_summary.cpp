#include "bench/run/row_summary.hpp"

#include <algorithm>

namespace crosstalk {

std::vector<IterationRow> iterations_of_job(const Communicator& members, std::int64_t count,
                                            const IterationAt& row_at) {
  constexpr std::int64_t rows_at_once = 1 << 16;
  std::vector<IterationRow> rows;
  for (std::int64_t first = 0; first < count; first += rows_at_once) {
    const std::int64_t end = std::min(first + rows_at_once, count);
    std::vector<std::int64_t> latest;
    for (std::int64_t index = first; index < end; ++index) {
      const IterationRow own = row_at(index);
      latest.insert(latest.end(), {own.start_ns, own.start_ns + own.compute_ns, own.end_ns});
    }
    members.max(latest);
    for (std::int64_t index = first; index < end && members.is_first(); ++index) {
      const auto times = std::span(latest).subspan(3 * (index - first), 3);
      IterationRow& row = rows.emplace_back(row_at(index));
      row.rank = every_rank;
      row.start_ns = times[0];
      row.compute_ns = times[1] - times[0];
      row.end_ns = times[2];
    }
  }
  return rows;
}

std::vector<RankTotalRow> totals_of_rank(std::int64_t count, const IterationAt& row_at) {
  if (count == 0) return {};
  const IterationRow first = row_at(0);
  RankTotalRow total{first.phase, first.job, first.rank};
  for (std::int64_t index = 0; index < count; ++index) {
    const IterationRow row = row_at(index);
    if (!row.counted) continue;
    total.length_ns += row.end_ns - row.start_ns;
    total.compute_ns += row.compute_ns;
    if (row.end_ns - row.start_ns <= total.longest_ns) continue;
    total.longest_ns = row.end_ns - row.start_ns;
    total.longest_iteration = row.iteration;
  }
  return {total};
}

std::vector<FlowRow> sums_of_flows(const std::vector<FlowRow>& flows) {
  std::vector<FlowRow> sums;
  for (const FlowRow& flow : flows) {
    const bool through_nic = flow.through_nic.value_or(true);
    const auto sum = std::ranges::find(sums, through_nic, &FlowRow::through_nic);
    if (sum != sums.end())
      sum->bytes += flow.bytes;
    else
      sums.push_back({.phase = flow.phase,
                      .job = flow.job,
                      .source = flow.source,
                      .destination = every_rank,
                      .bytes = flow.bytes,
                      .through_nic = through_nic});
  }
  return sums;
}

}  // namespace crosstalk
