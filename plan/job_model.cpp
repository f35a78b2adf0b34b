#include "plan/job_model.hpp"

#include <numeric>

#include "patterns/graph_traffic.hpp"

namespace crosstalk {
namespace {

/// An iteration waits for the longest of its ranks' compute times.
double compute_of(const Job& job) {
  const double ranks = job.workload.ranks;
  return seconds(job.compute) + seconds(job.jitter) * (ranks - 1) / (ranks + 1);
}

}  // namespace

JobModel::JobModel(const Job& job, const JobForecast& forecast, const ModelInputs& inputs)
    : job_(job),
      forecast_(forecast),
      inputs_(inputs),
      payload_share_(payload_share(job, inputs.fabric, inputs.conditions)),
      latency_s_(forecast.round_s * job.pattern->rounds(job.workload)),
      placed_{placed_demand_, locations_of(job.ranks, inputs.locations), job.rails.get()} {
  if (job.has_graph()) {
    for (Demand& demand : stream_demands(job.workload)) add_part(std::move(demand), 1);
  } else if (job.pattern->turns == nullptr) {
    add_part(job.pattern->demand(job.workload), forecast.links, *forecast.footprint, 1);
  } else {
    // Evenly spaced turns stand for all of a large job's.
    constexpr int most_modelled = 32;
    const std::int64_t turns = job.pattern->turns(job.workload);
    const std::int64_t modelled = std::min<std::int64_t>(turns, most_modelled);
    for (int i = 0; i < modelled; ++i)
      add_part(job.pattern->turn_demand(job.workload, static_cast<int>(i * turns / modelled)),
               static_cast<double>(turns) / static_cast<double>(modelled));
  }
}

void JobModel::add_part(Demand demand, double repeats) {
  placed_demand_ = demand;
  const Footprint footprint = footprints_.count(placed_);
  add_part(std::move(demand), footprint.host.hops > 0 ? inputs_.mapper.map(placed_) : LinkLoads{},
           footprint, repeats);
}

void JobModel::add_part(Demand demand, LinkLoads even, const Footprint& footprint, double repeats) {
  if (!even.paths_known) flows_ += footprint.host.hops * job_.transport.flows;
  links_ += std::ssize(even.loads);
  Part& part = parts_.emplace_back(Part{std::move(demand), std::move(even), repeats});
  if (!forecast_.in_host_rate || job_.skips_in_host()) return;
  part.in_host_s = repeats * static_cast<double>(footprint.busiest_in_host) /
                   forecast_.in_host_rate->bytes_per_second();
  part.forwards = footprint.forwarded > 0;
}

Turn JobModel::turn_of(const LinkLoads& links, double repeats) const {
  Turn turn;
  turn.uses.reserve(links.loads.size());
  const bool splits_flows = links.paths_known || inputs_.conditions.routes_ideally;
  for (const LinkLoad& load : links.loads) {
    const double seconds_a_byte =
        repeats /
        (inputs_.fabric.known_rate(load.direction.link())->bytes_per_second() * payload_share_);
    const double flow = static_cast<double>(load.largest_pair) / job_.transport.flows;
    turn.uses.push_back({load.direction, load.bytes * seconds_a_byte, flow * seconds_a_byte});
    // A flow takes one of the paths whole, however evenly they are used on average.
    const double least = splits_flows ? load.bytes : std::max(load.bytes, flow);
    turn.shortest_s = std::max(turn.shortest_s, least * seconds_a_byte);
  }
  return turn;
}

TaskGraph JobModel::tasks_of(std::vector<Turn> turns) const {
  if (!job_.has_graph()) {
    std::erase_if(turns, [](const Turn& turn) { return turn.shortest_s == 0; });
    return as_task_graph({std::move(turns), compute_of(job_) + latency_s_, job_.level});
  }
  const StepGraph& graph = *job_.workload.graph;
  std::vector<double> streams_s(turns.size());
  std::ranges::transform(turns, streams_s.begin(), &Turn::shortest_s);
  const std::vector<double> calls_s = graph.shares_of(streams_s);
  TaskGraph tasks{.pause_s = compute_of(job_) + forecast_.round_s * graph.barrier_rounds()};
  for (const GraphOp& op : graph.ops)
    tasks.tasks.push_back({.delay_s = seconds(op.length) + forecast_.round_s * graph.rounds_of(op),
                           .work_s = calls_s[tasks.tasks.size()],
                           .stream = op.stream,
                           .after = op.after});
  for (Turn& turn : turns)
    tasks.streams.push_back({.turns = {std::move(turn)}, .level = job_.level});
  return tasks;
}

double JobModel::length_of(const TaskGraph& tasks) const {
  return job_.has_graph() ? time_alone(tasks) : tasks.pause_s + tasks.streams.front().alone_s();
}

double JobModel::critical_s(const std::vector<double>& times) const {
  if (!job_.has_graph()) return std::reduce(times.begin(), times.end());
  const StepGraph& graph = *job_.workload.graph;
  const std::vector<double> calls_s = graph.shares_of(times);
  return graph.longest_path([&](const GraphOp& op) { return calls_s[&op - graph.ops.data()]; });
}

JobModel::Routed JobModel::route(const Routing& routing) {
  std::vector<Turn> turns;
  std::vector<double> wire_s;
  std::vector<double> in_host_s;
  for (const Part& part : parts_) {
    const bool is_even = !routing || part.even.paths_known;
    if (!is_even) placed_demand_ = part.demand;
    Turn& turn = turns.emplace_back(
        is_even
            ? turn_of(part.even, part.repeats)
            : turn_of(routing(placed_, part.even, static_cast<int>(turns.size())), part.repeats));
    wire_s.push_back(turn.shortest_s);
    in_host_s.push_back(part.in_host_s);
    turn.shortest_s = std::max(turn.shortest_s, part.in_host_s);
  }
  Routed routed{.wire_s = critical_s(wire_s), .in_host_s = critical_s(in_host_s)};
  if (std::ranges::any_of(parts_, &Part::forwards)) {
    std::vector<Turn> serial = turns;
    for (std::size_t i = 0; i < parts_.size(); ++i)
      if (parts_[i].forwards) serial[i].shortest_s = wire_s[i] + in_host_s[i];
    routed.serial_forwarding_s = length_of(tasks_of(std::move(serial)));
  }
  routed.tasks = tasks_of(std::move(turns));
  routed.alone_s = length_of(routed.tasks);
  return routed;
}

}  // namespace crosstalk
