#include "plan/run_cost.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "plan/flows.hpp"

namespace crosstalk {
namespace {

/// Of a job's busiest rank.
struct RankNeed {
  std::int64_t connections = 0;
  Bytes buffer_bytes = 0;
};

/// Its first, middle and last ranks stand for all, since every schedule of a large job is too many.
RankNeed need_of(const Job& job, const Cluster& cluster) {
  RankNeed need;
  for (const int position : std::set{0, job.workload.ranks / 2, job.workload.ranks - 1}) {
    const Schedule schedule = job.schedule(position);
    const auto host_at = [&](int each) { return cluster.host_of_rank[job.ranks[each]]; };
    std::set<int> peers;
    for (const Step& step : schedule.steps)
      if (step.is_message() && host_at(step.peer) != host_at(position)) peers.insert(step.peer);
    need.connections =
        std::max(need.connections, std::ssize(peers) * job.transport.flows * job.transport.qps);
    need.buffer_bytes = std::max(need.buffer_bytes, schedule.buffer_size);
  }
  return need;
}

double flows_between_hosts(const Job& job, const JobForecast& forecast) {
  return forecast.footprint
             ? static_cast<double>(forecast.footprint->host.hops) * job.transport.flows
             : 0;
}

bool follows_paths(const Arm& arm, const ArmForecast& forecast) {
  double flows = 0;
  for (std::size_t job = 0; job < arm.jobs.size(); ++job)
    flows += flows_between_hosts(arm.jobs[job], forecast.jobs[job]);
  return arm.has_steering() || flows <= most_followed_flows;
}

double uplinks_of_a_leaf(const Fabric& fabric) {
  std::set<int> leaves;
  double uplinks = 0;
  for (const Fabric::Link& link : fabric.links)
    if (fabric.is_nic(link.lower))
      leaves.insert(link.upper);
    else if (fabric.tier_of(link.lower) == 1)
      ++uplinks;
  return std::max(uplinks / static_cast<double>(std::max<std::size_t>(leaves.size(), 1)), 1.0);
}

/// In one trial. A leaf answers once for each trace that leaves it, and once for each that enters.
double tracing_time(const Arm& arm, const ArmForecast& forecast, const Fabric* fabric) {
  constexpr double answer_s = 1e-3;
  if (fabric == nullptr || !arm.traces || fabric->forwarding == Forwarding::adaptive ||
      fabric->nics.front().lid != 0 || !follows_paths(arm, forecast))
    return 0;
  const double paths = uplinks_of_a_leaf(*fabric);
  const double to_see_all = paths * (std::log(paths) + 1);
  double answers = 0;
  for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
    const TransportOptions& options = arm.jobs[i].transport;
    const JobForecast& job = forecast.jobs[i];
    if (!job.footprint || options.paths == Paths::native) continue;
    // A hashed flow that meets another job's is traced as if to steer it.
    const bool may_meet = arm.jobs.size() > 1 && !arm.has_steering();
    const double traces = std::min<double>(
        entropy_indices_for(may_meet ? Paths::disjoint : options.paths), to_see_all);
    answers += 2 * traces * static_cast<double>(job.footprint->leaf.hops) * options.flows /
               job.spans.leaves;
  }
  return answers * answer_s;
}

/// Adds a phase's connecting, checking and rows to `cost`.
void add_phase(RunCost& cost, const Phase& phase, const Arm& arm, const ArmForecast& forecast,
               const std::vector<RankNeed>& needs, double ranks) {
  constexpr double agreeing_s = 0.05;
  constexpr double connection_s = 1e-3;
  constexpr double checked_bytes_per_second = 7e9;
  constexpr double recorded_bytes_per_second = 30e6;
  // In the record:
  constexpr double iteration_bytes = 7;
  constexpr double flow_bytes = 5;
  constexpr double path_bytes = 200;
  constexpr double still_counters_bytes = 130;
  constexpr double moving_counters_bytes = 32;  // in each reading

  const double length_s = length_of(phase, arm, forecast);
  double preparing_s = 0;
  double bytes = ranks * still_counters_bytes;
  for (int i = 0; i < std::ssize(arm.jobs); ++i) {
    if (!phase.runs(i)) continue;
    const Job& job = arm.jobs[i];
    preparing_s = std::max(
        preparing_s, static_cast<double>(needs[i].connections) * connection_s +
                         static_cast<double>(needs[i].buffer_bytes) / checked_bytes_per_second);
    const double own_ranks = job.workload.ranks;
    const auto rows_kept = [&](double rows, double summarised) {
      return rows > static_cast<double>(arm.timing.max_rows) ? summarised : rows;
    };
    const double iterations = std::min(length_s / period_of(phase, job, forecast.jobs[i]),
                                       static_cast<double>(arm.timing.max_samples));
    const double flows = flows_between_hosts(job, forecast.jobs[i]);
    bytes += iteration_bytes * rows_kept(own_ranks * iterations, own_ranks + iterations) +
             flow_bytes * rows_kept(flows, own_ranks) +
             (follows_paths(arm, forecast) ? path_bytes * flows : 0) +
             moving_counters_bytes * own_ranks * length_s / seconds(arm.timing.counter_interval);
  }
  cost.setup_s += agreeing_s + preparing_s + bytes / recorded_bytes_per_second;
  cost.record_bytes += static_cast<Bytes>(std::min(bytes, 1e13));
}

/// The names of each rank's counters, and each job's load on each link.
Bytes header_bytes(const Plan& plan, const Cluster& cluster, const Forecast& forecast) {
  constexpr Bytes empty_tables = 200'000;
  constexpr Bytes each_rank = 6'000;
  constexpr Bytes each_load = 20;
  Bytes bytes = empty_tables + each_rank * cluster.ranks();
  for (std::size_t arm = 0; arm < plan.arms.size(); ++arm)
    for (const JobForecast& job : forecast.arms[arm].jobs)
      bytes += each_load * job.links.loads.size();
  return bytes;
}

std::vector<Finding> find_excess(const RunCost& cost, const Plan& plan, double run_s) {
  constexpr double long_run_s = 600;
  constexpr Bytes large_record = 2'000'000'000;
  double asked_s = 0;
  for (const Phase& phase : plan.phases)
    asked_s += seconds(plan.arms[phase.arm].timing.warmup + plan.arms[phase.arm].timing.duration);
  std::vector<Finding> findings;
  if (const double total_s = run_s + cost.setup_s; total_s > std::max(long_run_s, 2 * asked_s))
    findings.push_back(
        {.code = codes::long_run,
         .severity = Severity::warning,
         .summary = fmt::format("The run is expected to take {}, where its windows ask for {}.",
                                format_seconds(total_s), format_seconds(asked_s)),
         .advice = 2 * cost.tracing_s > total_s
                       ? "Most of that is tracing paths: use fewer trials, flows or ranks."
                   : run_s > cost.setup_s
                       ? "Its iterations are long: size the jobs with transfer_time, or lower "
                         "min_iterations."
                       : "Most of that is set-up: use fewer trials, flows or ranks.",
         .evidence = {{"run_s", run_s}, {"setup_s", cost.setup_s}}});
  if (cost.record_bytes > large_record)
    findings.push_back({.code = codes::large_record,
                        .severity = Severity::warning,
                        .summary = fmt::format(
                            "The record is expected to take {}, and twice that as it is merged.",
                            format_size(cost.record_bytes)),
                        .advice = "Lower max_rows or trials, or raise counter_interval.",
                        .evidence = {{"record_bytes", static_cast<double>(cost.record_bytes)}}});
  return findings;
}

}  // namespace

RunCost cost_of_run(const Plan& plan, const Cluster& cluster, const Forecast& forecast) {
  RunCost cost{.record_bytes = header_bytes(plan, cluster, forecast)};
  std::vector<std::vector<RankNeed>> needs(plan.arms.size());
  for (std::size_t arm = 0; arm < plan.arms.size(); ++arm) {
    cost.tracing_s +=
        plan.trials * tracing_time(plan.arms[arm], forecast.arms[arm], cluster.fabric.get());
    for (const Job& job : plan.arms[arm].jobs) {
      const RankNeed& need = needs[arm].emplace_back(need_of(job, cluster));
      cost.buffer_bytes = std::max(cost.buffer_bytes, need.buffer_bytes);
      if (job.transport.traits.owns_queue_pairs())
        cost.queue_pairs = std::max(cost.queue_pairs, need.connections);
    }
  }
  cost.setup_s = cost.tracing_s;
  for (const Phase& phase : plan.phases)
    add_phase(cost, phase, plan.arms[phase.arm], forecast.arms[phase.arm], needs[phase.arm],
              cluster.ranks());
  cost.findings = find_excess(cost, plan, forecast.run_s);
  return cost;
}

}  // namespace crosstalk
