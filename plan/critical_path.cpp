#include "plan/critical_path.hpp"

#include "patterns/graph_traffic.hpp"
#include "placement/footprint.hpp"

namespace crosstalk {

double critical_path_bytes(const Job& job, std::span<const Location> locations) {
  constexpr std::int64_t most_sampled_turns = 8;
  const Pattern& pattern = *job.pattern;
  // No collective needs to send more.
  if (pattern.is_opaque()) return 2 * static_cast<double>(job.workload.size);
  const auto busiest_in = [&](const Demand& demand) {
    return static_cast<double>(
        footprint_of({demand, locations_of(job.ranks, locations), job.rails.get()})
            .busiest_direction);
  };
  if (pattern.turns == nullptr) return busiest_in(pattern.demand(job.workload));
  const std::int64_t turns = pattern.turns(job.workload);
  const std::int64_t sampled = std::min(turns, most_sampled_turns);
  double bytes = 0;
  for (std::int64_t i = 0; i < sampled; ++i)
    bytes += busiest_in(pattern.turn_demand(job.workload, static_cast<int>(i * turns / sampled)));
  return bytes * static_cast<double>(turns) / static_cast<double>(sampled);
}

double shortest_step_s(const Job& job, std::span<const Location> locations, Rate rate) {
  const StepGraph& graph = *job.workload.graph;
  Demand demand;
  const PlacedDemand placed{demand, locations_of(job.ranks, locations), job.rails.get()};
  FootprintCounter footprints(placed.locations);
  std::vector<double> streams_s;
  for (Demand& each : stream_demands(job.workload)) {
    demand = std::move(each);
    streams_s.push_back(static_cast<double>(footprints.count(placed).busiest_direction) /
                        rate.bytes_per_second());
  }
  const std::vector<double> calls_s = graph.shares_of(streams_s);
  return graph.longest_path(
      [&](const GraphOp& op) { return seconds(op.length) + calls_s[&op - graph.ops.data()]; });
}

}  // namespace crosstalk
