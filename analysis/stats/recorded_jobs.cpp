#include "analysis/stats/recorded_jobs.hpp"

#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "plan/training_job.hpp"
#include "record/damage.hpp"

namespace crosstalk {
namespace {

struct NamedStreamKind {
  std::string_view name;
  CommStream::Kind kind;
};
constexpr auto stream_kinds =
    std::to_array<NamedStreamKind>({{"ring", CommStream::Kind::ring},
                                    {"dispatch", CommStream::Kind::dispatch},
                                    {"combine", CommStream::Kind::combine},
                                    {"chain", CommStream::Kind::chain},
                                    {"send", CommStream::Kind::send}});

}  // namespace

void record_dimensions(RecordHeader& header, int job_row, const Workload& workload) {
  for (const Dimension& dimension : workload.dimensions)
    header.dimensions.push_back({job_row, std::string(dimension.name), dimension.degree,
                                 static_cast<std::int64_t>(dimension.size), dimension.repeats});
}

std::vector<Dimension> recorded_dimensions(const RecordHeader& header, int job_row) {
  std::vector<Dimension> dimensions;
  for (const DimensionRow& row : header.dimensions) {
    if (row.job != job_row) continue;
    require_intact(row.degree >= 1 && row.degree <= most_ranks && row.size >= 0 &&
                       std::cmp_less_equal(row.size, largest_size) && row.repeats >= 0,
                   "a job's dimension is impossible");
    Dimension& dimension = dimensions.emplace_back(
        located("the record's /dimensions", [&] { return dimension_named(row.name); }));
    dimension.degree = row.degree;
    dimension.size = static_cast<Bytes>(row.size);
    dimension.repeats = row.repeats;
  }
  return dimensions;
}

void record_graph(RecordHeader& header, int job_row, const StepGraph& graph) {
  header.steps.push_back({job_row, graph.stages, graph.stage_stride, graph.ranks_per_host});
  for (const CommStream& each : graph.streams)
    header.step_streams.push_back(
        {job_row, each.name,
         std::string(std::ranges::find(stream_kinds, each.kind, &NamedStreamKind::kind)->name),
         each.degree, each.stride, each.stage, each.to_stage, each.skew});
  for (const GraphOp& op : graph.ops)
    header.step_ops.push_back({job_row, op.label, op.stage, op.stream,
                               static_cast<std::int64_t>(op.size), op.repeats, op.length.count(),
                               fmt::format("{}", fmt::join(op.after, " "))});
}

std::shared_ptr<const StepGraph> recorded_graph(const RecordHeader& header, int job_row,
                                                int ranks) {
  const auto shape = std::ranges::find(header.steps, job_row, &StepRow::job);
  if (shape == header.steps.end()) return nullptr;
  StepGraph graph{ranks, shape->ranks_per_host, shape->stages, shape->stage_stride};
  located("the record's /steps are damaged", [&] {
    for (const StepStreamRow& row : header.step_streams)
      if (row.job == job_row)
        graph.streams.push_back({row.name, find_named(stream_kinds, "kind", row.kind).kind,
                                 row.degree, row.stride, row.stage, row.to_stage, row.skew});
    for (const StepOpRow& row : header.step_ops) {
      if (row.job != job_row) continue;
      graph.ops.push_back({row.label, row.stage, row.stream, static_cast<Bytes>(row.size),
                           row.repeats, Duration(row.compute_ns)});
      for (const auto word : words(row.after))
        graph.ops.back().after.push_back(static_cast<int>(parse_integer(word, 0, INT32_MAX)));
    }
    graph.check();
  });
  return std::make_shared<const StepGraph>(std::move(graph));
}

}  // namespace crosstalk
