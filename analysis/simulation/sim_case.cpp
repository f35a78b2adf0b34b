#include "analysis/simulation/sim_case.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/error.hpp"
#include "plan/flow_draws.hpp"

namespace crosstalk {
namespace {

constexpr std::int64_t most_messages = 20'000'000;

/// The schedule's messages and compute, each waiting for those alone.
std::vector<Operation> operations_of(const Schedule& schedule, int first_rank) {
  std::vector<Operation> listed;
  std::vector<std::set<int>> stands_for(schedule.steps.size());
  std::map<std::pair<int, bool>, int> last_on_channel;
  // Receives that wait for nothing come first. The rest go by round, and by turn within it.
  std::vector<std::tuple<bool, std::uint32_t, int, bool>> keys;
  for (std::size_t id = 0; id < schedule.steps.size(); ++id) {
    const Step& step = schedule.steps[id];
    std::set<int> after;
    for (const StepId awaited : step.after)
      after.insert(stands_for[awaited].begin(), stands_for[awaited].end());
    if (step.length > Duration::zero()) {
      stands_for[id] = {static_cast<int>(listed.size())};
      keys.emplace_back(true, step.round, 0, true);
      listed.push_back({.round = step.round,
                        .after = {after.begin(), after.end()},
                        .compute_s = seconds(step.length)});
      continue;
    }
    if (!step.is_message()) {
      stands_for[id] = std::move(after);
      continue;
    }
    Operation added{step.kind == Step::Kind::send, first_rank + step.peer, step.range.size, 0,
                    step.round};
    bool is_late = added.is_send || !after.empty();
    int turn = 0;
    const auto [last, is_first] =
        last_on_channel.try_emplace({step.peer, added.is_send}, listed.size());
    if (!is_first) {
      const int previous = std::exchange(last->second, listed.size());
      added.number = listed[previous].number + 1;
      is_late = is_late || std::get<0>(keys[previous]);
      if (listed[previous].round == step.round) turn = std::get<2>(keys[previous]) + 1;
      if (added.is_send) after.insert(previous);
    }
    added.after.assign(after.begin(), after.end());
    stands_for[id] = {static_cast<int>(listed.size())};
    keys.emplace_back(is_late, step.round, turn, added.is_send);
    listed.push_back(std::move(added));
  }
  std::vector<int> order(listed.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return keys[index]; });
  std::vector<int> places(order.size());
  std::vector<Operation> sorted;
  for (const int index : order) {
    places[index] = static_cast<int>(sorted.size());
    for (int& awaited : sorted.emplace_back(std::move(listed[index])).after)
      awaited = places[awaited];
  }
  return sorted;
}

bool joins(const Fabric& fabric, const Path& path, int from, int to) {
  for (const LinkDirection direction : path) {
    if (direction.link() >= std::ssize(fabric.links) || from != fabric.sender_on(direction))
      return false;
    from = fabric.receiver_on(direction);
  }
  return from == to;
}

void add_paths(SimCase& made, const Experiment& experiment, const std::vector<int>& launch_ranks) {
  const Cluster& cluster = experiment.cluster;
  const Fabric& fabric = *cluster.fabric;
  const Arm& arm = experiment.plan.arms[made.phase.arm];
  FlowDraws draws(
      arm, cluster,
      flows_of(arm, cluster, locate_ranks(&fabric, cluster.host_of_rank, cluster.nic_of_rank),
               most_messages)
          .value_or(std::vector<Flow>{}));
  draws.draw(made.seed);
  const auto measured = experiment.paths.find({made.phase.arm, made.phase.trial});
  LinkTable links(measured != experiment.paths.end() ? &fabric : nullptr);
  Routes routes(fabric);
  for (int from = 0; from < std::ssize(made.ranks); ++from)
    for (const Operation& operation : made.ranks[from].operations) {
      const int source = made.ranks[from].nic;
      const SimRank& peer = made.ranks[operation.peer];
      if (!operation.is_send || peer.host == made.ranks[from].host ||
          made.paths.contains({from, operation.peer}))
        continue;
      const FlowKey key{launch_ranks[from], launch_ranks[operation.peer], 0};
      Path& path = made.paths[{from, operation.peer}];
      if (measured != experiment.paths.end() && measured->second.contains(key))
        path = links.parse(measured->second.at(key));
      if (joins(fabric, path, source, peer.nic)) continue;
      made.has_drawn_paths |=
          draws.paths().contains(key) && routes.only_path(source, peer.nic).empty();
      path = draws.paths().contains(key) ? draws.paths().at(key)
                                         : routes.path(source, peer.nic, made.seed);
      if (path.empty())
        throw InputError("the fabric has no path from {} to {}", fabric.node_name(source),
                         fabric.node_name(peer.nic));
    }
}

void require_few_messages(double messages, const Job& job) {
  if (messages > most_messages)
    throw InputError(
        "a phase would have over {} messages, by job {}; use fewer --iterations or ranks, or "
        "jobs with closer iteration times",
        most_messages, job.name);
}

/// In one iteration, from the rank that has the fewest of three.
double least_messages_of(const Job& job) {
  std::ptrdiff_t least = PTRDIFF_MAX;
  for (const int position : {0, job.workload.ranks / 2, job.workload.ranks - 1})
    least = std::min(least,
                     std::ranges::count_if(job.timed_schedule(position).steps, &Step::is_message));
  return job.pattern->sizing == Sizing::matrix || job.pattern->sizing == Sizing::kv_cache
             ? 0
             : static_cast<double>(least) * job.workload.ranks / 2;
}

}  // namespace

void require_exportable(const Arm& arm, const Phase& phase, const ArmForecast& expected,
                        int iterations) {
  double longest_s = 0;
  for (int job = 0; job < std::ssize(arm.jobs); ++job)
    if (phase.runs(job) && expected.jobs[job].expected)
      longest_s = std::max(longest_s, period_of(phase, arm.jobs[job], expected.jobs[job]));
  double messages = 0;
  for (int job = 0; job < std::ssize(arm.jobs); ++job) {
    if (!phase.runs(job) || !expected.jobs[job].expected) continue;
    messages += std::round((iterations + 1) * longest_s /
                           period_of(phase, arm.jobs[job], expected.jobs[job])) *
                least_messages_of(arm.jobs[job]);
    require_few_messages(messages, arm.jobs[job]);
  }
}

double SimCase::compute_s(const SimRank& rank, int iteration) const {
  const Job& job = *jobs[rank.job].job;
  return seconds(job.compute) +
         seconds(job.jitter) * (2 * rank.jitter.with(iteration).fraction() - 1);
}

bool SimCase::has_traffic_in_hosts() const {
  return std::ranges::any_of(ranks, [&](const SimRank& rank) {
    return std::ranges::any_of(rank.operations, [&](const Operation& each) {
      return each.size > 0 && ranks[each.peer].host == rank.host;
    });
  });
}

void SimCase::check_flows_differ_by_nics(std::string_view simulator) const {
  std::map<int, int> job_on;
  for (const SimRank& rank : ranks)
    if (job_on.try_emplace(rank.nic, rank.job).first->second != rank.job)
      throw InputError("{} tells flows apart only by their NICs, and two jobs share one",
                       simulator);
}

SimCase make_case(const Experiment& experiment, const Phase& phase, const ArmForecast& expected,
                  int iterations) {
  const Arm& arm = experiment.plan.arms[phase.arm];
  SimCase made{phase, experiment.plan.trial_seed(phase.trial)};
  const auto measured = experiment.start_offsets.find({phase.arm, phase.trial});
  std::vector<double> periods;
  for (int index = 0; index < std::ssize(arm.jobs); ++index) {
    const Job& job = arm.jobs[index];
    if (!phase.runs(index)) continue;
    const auto& times = expected.jobs[index].expected;
    if (!times)
      throw InputError("job {} cannot be simulated, because {}", job.name,
                       expected.jobs[index].absent_because);
    periods.push_back(period_of(phase, job, expected.jobs[index]));
    made.jobs.push_back({&job});
    if (phase.alone) continue;
    made.jobs.back().offset_s =
        measured != experiment.start_offsets.end() && measured->second.contains(index)
            ? seconds(measured->second.at(index))
            : times->alone_s * made.seed.with("offset").with(job.name).fraction();
  }
  made.horizon_s = (iterations + 1) * std::ranges::max(periods);

  std::vector<int> launch_ranks;
  double messages = 0;
  for (int index = 0; index < std::ssize(made.jobs); ++index) {
    SimJob& sim = made.jobs[index];
    const double count = std::round(made.horizon_s / periods[index]);
    sim.first_rank = static_cast<int>(made.ranks.size());
    for (int position = 0; position < sim.job->workload.ranks; ++position) {
      const int rank = launch_ranks.emplace_back(sim.job->ranks[position]);
      made.ranks.push_back({index, experiment.cluster.nic_of_rank[rank],
                            experiment.cluster.host_of_rank[rank],
                            made.seed.with("jitter").with(sim.job->name).with(position),
                            operations_of(sim.job->timed_schedule(position), sim.first_rank)});
      messages += count * static_cast<double>(made.ranks.back().operations.size()) / 2;
      require_few_messages(messages, *sim.job);
    }
    sim.iterations = static_cast<int>(count);
  }
  add_paths(made, experiment, launch_ranks);
  return made;
}

}  // namespace crosstalk
