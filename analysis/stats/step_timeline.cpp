#include "analysis/stats/step_timeline.hpp"

#include "analysis/stats/recorded_jobs.hpp"
#include "record/damage.hpp"

namespace crosstalk {
namespace {

/// `times` has each mark's.
StepTimeline timeline_of(const StepGraph& graph, const std::map<int, std::int64_t>& times) {
  const auto first = static_cast<double>(
      std::ranges::min_element(times, {}, [](const auto& mark) { return mark.second; })->second);
  const auto time_of = [&](int op, bool is_end) {
    return (static_cast<double>(times.at(mark_of(op, is_end))) - first) * 1e-9;
  };
  std::map<std::pair<int, std::string>, TimelineLane> lanes;
  for (int index = 0; index < std::ssize(graph.ops); ++index) {
    const GraphOp& op = graph.ops[index];
    if (!op.is_call() && op.length == Duration::zero()) continue;
    const std::string name = op.is_call() ? graph.streams[op.stream].name : "";
    TimelineLane& lane =
        lanes.try_emplace({op.stage, name}, TimelineLane{op.stage, op.is_call() ? name : "compute"})
            .first->second;
    // A send's two ends are on two clocks.
    lane.spans.push_back(
        {op.label, time_of(index, false), std::max(time_of(index, false), time_of(index, true))});
  }
  StepTimeline timeline;
  for (auto& entry : lanes) {
    std::ranges::stable_sort(entry.second.spans, {}, &TimelineLane::Span::start_s);
    timeline.push_back(std::move(entry.second));
  }
  return timeline;
}

}  // namespace

double TimelineLane::busy_s() const {
  double busy = 0;
  double until = 0;
  for (const Span& span : spans) {
    busy += std::max(span.end_s - std::max(span.start_s, until), 0.0);
    until = std::max(until, span.end_s);
  }
  return busy;
}

double length_of(const StepTimeline& timeline) {
  double length = 0;
  for (const TimelineLane& lane : timeline)
    for (const TimelineLane::Span& span : lane.spans) length = std::max(length, span.end_s);
  return length;
}

std::map<std::pair<int, int>, StepTimeline> read_timelines(
    const RecordReader& record, const std::vector<std::vector<int>>& job_ranks) {
  std::map<int, std::shared_ptr<const StepGraph>> graphs;
  std::map<std::pair<int, int>, std::map<int, std::int64_t>> times;
  record.scan<StepTimeRow>([&](const StepTimeRow& row) {
    record.require(is_row_of(row.job, job_ranks), "a step's time belongs to no job");
    auto& graph = graphs[row.job];
    if (!graph)
      graph = recorded_graph(record.header(), row.job, static_cast<int>(job_ranks[row.job].size()));
    record.require(graph && is_row_of(row.op, graph->ops), "a step's time belongs to no op");
    times[{row.phase, row.job}][mark_of(row.op, row.ended)] = row.time_ns;
  });
  std::map<std::pair<int, int>, StepTimeline> timelines;
  for (const auto& [window, marks] : times)
    if (const StepGraph& graph = *graphs[window.second]; marks.size() == 2 * graph.ops.size())
      timelines[window] = timeline_of(graph, marks);
  return timelines;
}

}  // namespace crosstalk
