#include "analysis/simulation/features.hpp"

#include <algorithm>

namespace crosstalk {
namespace {

/// Whether a collective is to go on while its ranks compute.
bool overlaps_collectives(const SimJob& job) {
  const auto& graph = job.job->workload.graph;
  if (!graph || graph->ideal_length() == Duration::zero()) return false;
  const auto length = [&](const GraphOp& op) {
    return op.is_call() ? (graph->streams[op.stream].kind == CommStream::Kind::send ? 0.0 : 1e-6)
                        : seconds(op.length);
  };
  const std::vector<double> ends = graph->ends(length);
  std::vector<double> computes_until(graph->stages);
  std::vector<double> calls_until(graph->stages);
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const GraphOp& op = graph->ops[i];
    if (length(op) == 0) continue;
    if (ends[i] - length(op) + 1e-7 < (op.is_call() ? computes_until : calls_until)[op.stage])
      return true;
    (op.is_call() ? calls_until : computes_until)[op.stage] = ends[i];
  }
  return false;
}

/// Whether its pace is more than that of all its flows streaming at once.
bool depends_on_order(const SimJob& sim) {
  constexpr double most_share = 0.1;
  const ExpectedTimes& times = *sim.expected;
  const auto [shorter_s, longer_s] = std::minmax(times.wire_s, times.in_host_s);
  const bool has_stages = sim.job->pattern->needs_equal_hosts && shorter_s > most_share * longer_s;
  return sim.job->pattern->turns != nullptr || sim.job->has_graph() || has_stages ||
         times.latency_s > most_share * times.alone_s;
}

void add_needs_of_job(std::set<Feature>& needs, const SimCase& sim, const SimJob& each,
                      const Model& model) {
  const Job& job = *each.job;
  if (job.all_compute() > Duration::zero()) needs.insert(Feature::compute);
  if (overlaps_collectives(each)) needs.insert(Feature::overlap);
  if (depends_on_order(each)) needs.insert(Feature::order);
  if (job.reduce && job.pattern->reduces) needs.insert(Feature::reductions);
  if (each.lanes() > 1) needs.insert(Feature::several_flows);
  for (const int other : each.meets) {
    needs.insert(Feature::shared_links);
    if (sim.jobs[other].traffic_class == each.traffic_class) continue;
    needs.insert(Feature::classes);
    if (model.has_strict_priority) needs.insert(Feature::strict_priority);
  }
}

}  // namespace

std::string_view describe(Feature feature) {
  switch (feature) {
    case Feature::compute:
      return "compute steps";
    case Feature::overlap:
      return "the overlap of collectives and compute";
    case Feature::order:
      return "the order of messages that wait for each other";
    case Feature::concurrent_sends:
      return "sending to several peers at once";
    case Feature::reductions:
      return "the time of reductions";
    case Feature::several_flows:
      return "several flows to a peer";
    case Feature::spraying:
      return "spraying over the least busy flows";
    case Feature::classes:
      return "traffic classes";
    case Feature::strict_priority:
      return "strict priority between classes";
    case Feature::ecmp:
      return "one ECMP path for all of a flow's messages";
    case Feature::chosen_paths:
      return "measured or steered paths";
    case Feature::adaptive_routing:
      return "adaptive routing";
    case Feature::in_host:
      return "the links inside hosts";
    case Feature::shared_links:
      return "links that several ranks share";
    case Feature::short_latency:
      return "the links' latency, for a longer one that PFC's headroom needs";
  }
  return "";
}

std::vector<LinkDirection> overfilled(const SimCase& sim, const Fabric& fabric,
                                      const std::function<bool(const Connection&)>& counts) {
  const auto bps_of = [&](LinkDirection direction) {
    return fabric.links[direction.link()].rate.value_or(Rate{}).bits_per_second;
  };
  std::map<LinkDirection, std::set<LinkDirection>> sources;
  for (const Connection& each : sim.connections)
    if (counts(each))
      for (const LinkDirection direction : each.path) sources[direction].insert(each.path.front());
  std::vector<LinkDirection> found;
  for (const auto& [direction, first_links] : sources) {
    double offered = 0;
    for (const LinkDirection first : first_links) offered += bps_of(first);
    if (offered > bps_of(direction)) found.push_back(direction);
  }
  return found;
}

std::set<Feature> needs_of(const SimCase& sim, const Fabric& fabric, const Model& model) {
  std::set<Feature> needs;
  for (const SimJob& each : sim.jobs) add_needs_of_job(needs, sim, each, model);
  for (const Connection& each : sim.connections) {
    if (!each.has_choice) continue;
    needs.insert(fabric.forwarding == Forwarding::adaptive ? Feature::adaptive_routing
                                                           : Feature::ecmp);
    if (sim.job_of(each.from).job->transport.paths == Paths::spray) needs.insert(Feature::spraying);
  }
  if (sim.has_chosen_paths) needs.insert(Feature::chosen_paths);
  if (sim.has_traffic_in_hosts()) needs.insert(Feature::in_host);
  const auto is_between_switches = [&](LinkDirection direction) {
    return !fabric.is_nic(fabric.links[direction.link()].lower);
  };
  if (sim.has_shared_nics() ||
      std::ranges::any_of(overfilled(sim, fabric, [](const Connection&) { return true; }),
                          is_between_switches))
    needs.insert(Feature::shared_links);
  return needs;
}

}  // namespace crosstalk
