#include "support/simulated_cluster.hpp"

#include "accept/stages/stages.hpp"
#include "core/error.hpp"
#include "plan/forecast.hpp"
#include "support/sample_transports.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

ClusterView view_on(const std::string& description) {
  ClusterView view;
  launch_on_every_nic(view, std::make_shared<const Fabric>(generate_fabric(description)));
  view.transports = sample_transports();
  view.automatic_transport = "verbs";
  view.all_ranks_have_gpus = true;
  for (int rank = 0; rank < view.ranks(); ++rank) {
    const int rail = view.fabric->rail_of(rank);
    view.rank_rows.push_back({.host = view.hosts[view.host_of_rank[rank]],
                              .nic = fmt::format("eth{}", rail),
                              .has_core = true,
                              .rdma_device = fmt::format("mlx5_{}", rail),
                              .rdma_port = 1});
    view.rank_rows.back().gpu = fmt::format("0000:{:02x}:00.0", 0x10 + rail);
    view.drivers.emplace_back("mlx5_core");
  }
  return view;
}

}  // namespace

SimulatedCluster::SimulatedCluster(const std::string& fabric, SimulationOptions options)
    : view(view_on(fabric)), network(*view.fabric, std::move(options)) {}

void SimulatedCluster::leave_out_last_host() {
  const int ranks = view.fabric->hosts.back().first_nic;
  view.hosts.pop_back();
  view.host_of_rank.resize(ranks);
  view.nic_of_rank.resize(ranks);
  view.rank_rows.resize(ranks);
  view.drivers.resize(ranks);
}

Verdict SimulatedCluster::accept(const std::vector<std::string>& sets, AcceptScope scope) {
  return run_stages(AcceptContext(view, read_accept_settings(view, sets, std::move(scope))), *this,
                    [](std::string_view, const auto&) {});
}

HostChecks SimulatedCluster::check_hosts() {
  HostChecks checks;
  for (int rank = 0; rank < view.ranks(); ++rank)
    checks.ports.push_back(
        {network.has_link(rank), network.has_link(rank) ? "" : "down (polling)", true});
  return checks;
}

HostSpeeds SimulatedCluster::time_hosts(const std::set<int>& hosts,
                                        const std::set<int>& /*in_new_memory*/, Duration length) {
  const std::map<int, double>& slow = network.faults().slow_hosts;
  HostSpeeds speeds{std::vector<double>(view.hosts.size()), std::vector<double>(view.hosts.size())};
  for (const int host : hosts) {
    speeds.bytes_per_s[host] = 12e9;
    speeds.running[host] = slow.contains(host) ? slow.at(host) : 1;
  }
  network.elapsed += length;
  return speeds;
}

std::map<int, std::string> SimulatedCluster::open_nics(const std::vector<int>& ranks,
                                                       Memory memory) {
  network.memory_limits = memory == Memory::cuda ? slow_gpus : std::map<int, double>{};
  std::map<int, std::string> refusals;
  for (const int rank : ranks)
    if (memory == Memory::cuda && gpu_refusals.contains(rank)) refusals[rank] = gpu_refusals[rank];
  return refusals;
}

std::vector<GpuStatus> SimulatedCluster::try_gpus() {
  std::vector<GpuStatus> gpus(view.ranks(), {.visible = view.all_ranks_have_gpus ? 1 : 0});
  for (const auto& [rank, fault] : gpu_faults) gpus[rank].fault = fault;
  return gpus;
}

NcclOutcome SimulatedCluster::try_nccl_allreduce(const NcclTrial& trial) {
  constexpr double over_sockets = 3e9;
  constexpr Duration connecting = std::chrono::seconds(10);
  if (trial.sizes.size() > 1) nccl_ranks = trial.groups.front();
  NcclOutcome outcome{.failures = nccl_failures};
  for (const std::vector<int>& ranks : trial.groups) {
    double rate =
        view.link_rate->bytes_per_second() * view.ranks() / static_cast<double>(view.hosts.size());
    for (const int rank : ranks)
      if (hosts_on_sockets.contains(view.host_of_rank[rank])) rate = over_sockets;
    std::vector<Duration>& times = outcome.times.emplace_back();
    for (const Bytes size : trial.sizes)
      times.push_back(scaled(std::chrono::seconds(1), 2 * static_cast<double>(size) / rate));
  }
  network.elapsed += nccl_failures.empty() ? connecting : trial.limit;
  return outcome;
}

std::vector<Finding> SimulatedCluster::run_collectives(const ScenarioRequest& request) {
  Inputs inputs;
  collectives = make_plan(request, view, inputs);
  std::optional<Forecast> expected;
  if (times_collectives) expected = forecast(*collectives, view, {});
  for (const Phase& phase : collectives->phases) {
    const Timing& timing = collectives->arms[phase.arm].timing;
    double iteration_s = 0;
    for (int job = 0; expected && job < std::ssize(expected->arms[phase.arm].jobs); ++job) {
      const ExpectedTimes& times = expected->arms[phase.arm].jobs[job].expected.value();
      if (phase.runs(job))
        iteration_s = std::max(iteration_s, phase.alone ? times.alone_s : times.together_s.value());
    }
    // One more checks the payload, and one warms up.
    network.elapsed +=
        std::max(timing.warmup + timing.duration,
                 scaled(std::chrono::seconds(timing.min_iterations + 2), iteration_s));
  }
  return {};
}

ErrorCounters SimulatedCluster::read_error_counters() {
  ErrorCounters read{.switches_before = switches_before,
                     .switches_after = {switches_after},
                     .flaps = std::vector<int>(view.ranks())};
  for (int rank = 0; rank < view.ranks(); ++rank) {
    const RankRow& row = view.rank_rows[rank];
    std::map<std::string, std::int64_t> counts = std::exchange(counted[rank], {});
    counts["errors_in"] += 0;
    counts["sequence_naks_in"] += std::exchange(network.naks[rank], 0);
    counts["rdma_packets_out"] +=
        static_cast<std::int64_t>(std::exchange(network.packets_sent[rank], 0));
    for (const auto& [meaning, count] : counts) {
      const int counter = static_cast<int>(read.counters.size());
      read.counters.push_back(
          {.host = row.host, .nic = row.nic, .meaning = meaning, .rdma_port = row.rdma_port});
      read.samples[counter] = {{0, counter, 0, 0}, {0, counter, elapsed().count(), count}};
    }
  }
  return read;
}

}  // namespace crosstalk
