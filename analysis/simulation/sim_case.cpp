#include "analysis/simulation/sim_case.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace crosstalk {
namespace {

constexpr std::int64_t most_connections = 1 << 20;

bool joins(const Fabric& fabric, const Path& path, int from, int to) {
  for (const LinkDirection direction : path) {
    if (direction.link() >= std::ssize(fabric.links) || from != fabric.sender_on(direction))
      return false;
    from = fabric.receiver_on(direction);
  }
  return from == to;
}

Fabric with_ecmp(Fabric fabric) {
  fabric.forwarding = Forwarding::ecmp;
  return fabric;
}

std::vector<Location> locations_in(const Cluster& cluster) {
  return locate_ranks(cluster.fabric.get(), cluster.host_of_rank, cluster.nic_of_rank);
}

/// From the demand, which is short where the schedules are long.
void add_connections(SimCase& made, const SimJob& sim, const Cluster& cluster) {
  const Job& job = *sim.job;
  const Demand demand = job.pattern->demand(job.workload);
  const PlacedDemand placed{demand, locations_of(job.ranks, locations_in(cluster)),
                            job.rails.get()};
  const auto is_in_host = [&](int from, int to) {
    return placed.locations[from].host == placed.locations[to].host;
  };
  std::map<std::pair<int, int>, Bytes> bytes;
  const auto add = [&](int from, int to, Bytes size) {
    if (from != to && !(job.skips_in_host() && is_in_host(from, to))) bytes[{from, to}] += size;
  };
  placed.for_each_bundle([&](const Bundle& bundle, const std::vector<int>& sources) {
    for (std::size_t i = 0; i < sources.size(); ++i)
      for (const int receiver : bundle.receivers) {
        const int forwarder = is_in_host(sources[i], receiver) ? sources[i] : bundle.senders[i];
        add(sources[i], forwarder, bundle.bytes);
        add(forwarder, receiver, bundle.bytes);
      }
  });
  for (const auto& [ends, size] : bytes) {
    const int lanes = is_in_host(ends.first, ends.second) ? 1 : sim.lanes();
    for (int lane = 0; lane < lanes; ++lane)
      made.connections.push_back({sim.first_rank + ends.first, sim.first_rank + ends.second,
                                  Range{0, size}.part(lane, lanes).size});
  }
}

/// The lab has a class for each value of a DSCP's top three bits. A switch may have one for each
/// DSCP.
void rank_classes(std::vector<SimJob>& jobs, bool is_emulated) {
  const auto key_of = [&](const SimJob& sim) {
    const TransportOptions& options = sim.job->transport;
    return std::tuple(sim.job->level, options.traffic_class.value_or(0) >> (is_emulated ? 5 : 2),
                      options.service_level.value_or(0));
  };
  std::set<std::tuple<int, int, int>, std::greater<>> classes;
  for (const SimJob& sim : jobs) classes.insert(key_of(sim));
  for (SimJob& sim : jobs)
    sim.traffic_class = static_cast<int>(std::distance(classes.begin(), classes.find(key_of(sim))));
}

void find_meetings(SimCase& made, bool is_adaptive) {
  constexpr int any_uplink = -1;
  std::map<int, std::set<int>> jobs_on;
  for (const Connection& each : made.connections) {
    const int job = made.ranks[each.from].job;
    for (const LinkDirection direction : each.path) jobs_on[direction.index()].insert(job);
    if (is_adaptive && each.has_choice) jobs_on[any_uplink].insert(job);
  }
  for (const auto& [direction, jobs] : jobs_on)
    for (const int job : jobs)
      for (const int other : jobs)
        if (other != job) made.jobs[job].meets.insert(other);
}

}  // namespace

std::span<const Connection> SimCase::between(int from, int to) const {
  return std::ranges::equal_range(connections, std::pair(from, to), {}, [](const Connection& each) {
    return std::pair(each.from, each.to);
  });
}

double SimCase::pause_s(int rank, int iteration) const {
  const SimJob& sim = job_of(rank);
  return (iteration == 0 ? sim.offset_s : 0) + seconds(sim.job->compute) +
         seconds(sim.job->jitter) * (2 * ranks[rank].jitter.with(iteration).fraction() - 1);
}

bool SimCase::has_traffic_in_hosts() const {
  return std::ranges::any_of(connections, [](const Connection& each) { return each.path.empty(); });
}

bool SimCase::has_shared_nics() const {
  std::set<int> nics;
  return std::ranges::any_of(ranks,
                             [&](const SimRank& rank) { return !nics.insert(rank.nic).second; });
}

CaseMaker::CaseMaker(const Experiment& experiment, const Forecast& expected, int iterations)
    : experiment_(experiment),
      expected_(expected),
      iterations_(iterations),
      fabric_(*experiment.cluster.fabric),
      without_tables_(with_ecmp(fabric_)),
      shortest_(without_tables_),
      links_(experiment.paths.empty() ? nullptr : &fabric_) {}

std::vector<SimJob> CaseMaker::jobs_of(int phase) const {
  constexpr double most_iterations = 1 << 24;
  const Phase& planned = experiment_.plan.phases[phase];
  const Arm& arm = experiment_.plan.arms[planned.arm];
  std::vector<SimJob> jobs;
  std::int64_t connections = 0;
  for (int index = 0; index < std::ssize(arm.jobs); ++index) {
    const Job& job = arm.jobs[index];
    const JobForecast& forecast = expected_.arms[planned.arm].jobs[index];
    if (!forecast.expected)
      throw InputError("job {} cannot be simulated, because {}", job.name, forecast.absent_because);
    const auto measured = experiment_.mean_times_s.find({phase, index});
    const SimJob sim{.job = &job,
                     .expected = &*forecast.expected,
                     .period_s = measured != experiment_.mean_times_s.end()
                                     ? measured->second
                                     : period_of(planned, job, forecast)};
    for (const Traffic& traffic : job.pattern->demand(job.workload))
      if (traffic.bytes > 0) connections += traffic.pairs() * sim.lanes();
    if (connections > most_connections)
      throw InputError("the jobs have over {} flows, by job {}; use fewer ranks", most_connections,
                       job.name);
    if (planned.runs(index)) jobs.push_back(sim);
  }
  const double longest_s = std::ranges::max(jobs, {}, &SimJob::period_s).period_s;
  for (SimJob& sim : jobs)
    sim.iterations = static_cast<int>(
        std::min(std::round((iterations_ + 1) * longest_s / sim.period_s), most_iterations));
  return jobs;
}

SimCase CaseMaker::make(int phase) {
  const Phase& planned = experiment_.plan.phases[phase];
  const Cluster& cluster = experiment_.cluster;
  SimCase made{planned, experiment_.plan.trial_seed(planned.trial), jobs_of(phase)};
  const auto offsets = experiment_.start_offsets.find({planned.arm, planned.trial});
  std::vector<int> launch_ranks;
  for (int index = 0; SimJob & sim : made.jobs) {
    const Job& job = *sim.job;
    made.horizon_s = std::max(made.horizon_s, sim.iterations * sim.period_s);
    if (!planned.alone)
      sim.offset_s =
          offsets != experiment_.start_offsets.end() && offsets->second.contains(index)
              ? seconds(offsets->second.at(index))
              : sim.expected->alone_s * made.seed.with("offset").with(job.name).fraction();
    sim.first_rank = static_cast<int>(made.ranks.size());
    for (int position = 0; const int rank : job.ranks) {
      launch_ranks.push_back(rank);
      made.ranks.push_back({index, cluster.nic_of_rank[rank], cluster.host_of_rank[rank],
                            made.seed.with("jitter").with(job.name).with(position++)});
    }
    add_connections(made, sim, cluster);
    ++index;
  }
  add_paths(made, launch_ranks);
  rank_classes(made.jobs, experiment_.is_emulated);
  find_meetings(made, fabric_.forwarding == Forwarding::adaptive);
  return made;
}

const std::map<FlowKey, Path>& CaseMaker::drawn_paths(const Phase& phase) {
  const Arm& arm = experiment_.plan.arms[phase.arm];
  const Cluster& cluster = experiment_.cluster;
  if (!draws_.contains(phase.arm))
    draws_.try_emplace(phase.arm, arm, cluster,
                       flows_of(arm, cluster, locations_in(cluster), most_connections).value());
  FlowDraws& draws = draws_.at(phase.arm);
  if (std::exchange(drawn_trials_.try_emplace(phase.arm, -1).first->second, phase.trial) !=
      phase.trial)
    draws.draw(experiment_.plan.trial_seed(phase.trial));
  return draws.paths();
}

void CaseMaker::add_paths(SimCase& made, const std::vector<int>& launch_ranks) {
  const auto measured = experiment_.paths.find({made.phase.arm, made.phase.trial});
  for (Connection& each : made.connections) {
    const SimRank& from = made.ranks[each.from];
    const SimRank& to = made.ranks[each.to];
    if (from.host == to.host) continue;
    const TransportOptions& options = made.job_of(each.from).job->transport;
    const auto lane = static_cast<int>(&each - made.between(each.from, each.to).data());
    const FlowKey key{launch_ranks[each.from], launch_ranks[each.to], lane % options.flows};
    if (measured != experiment_.paths.end() && measured->second.contains(key))
      each.path = links_.parse(measured->second.at(key));
    const bool is_measured = joins(fabric_, each.path, from.nic, to.nic);
    if (!is_measured) each.path = drawn_paths(made.phase).at(key);
    if (each.path.empty())
      throw InputError("the fabric has no path from {} to {}", fabric_.node_name(from.nic),
                       fabric_.node_name(to.nic));
    each.has_choice = shortest_.only_path(from.nic, to.nic).empty();
    if (!each.has_choice || fabric_.forwarding == Forwarding::adaptive) continue;
    const bool is_known = is_measured || fabric_.has_exact_routes();
    made.has_drawn_paths |= !is_known;
    made.has_chosen_paths |= is_known || is_steered(options.paths);
  }
}

}  // namespace crosstalk
