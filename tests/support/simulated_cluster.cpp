#include "support/simulated_cluster.hpp"

#include "accept/stages/stages.hpp"
#include "core/error.hpp"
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

Verdict SimulatedCluster::accept(const std::vector<std::string>& sets,
                                 std::optional<Duration> budget) {
  AcceptSettings settings = read_accept_settings(view, sets);
  settings.budget = budget;
  return run_stages(AcceptContext(view, settings), *this, [](std::string_view, const Verdict&) {});
}

HostChecks SimulatedCluster::check_hosts() {
  HostChecks checks;
  for (int rank = 0; rank < view.ranks(); ++rank)
    checks.ports.push_back(
        {network.has_link(rank), network.has_link(rank) ? "" : "down (polling)"});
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
  nccl_ranks = trial.ranks;
  const Duration time = scaled(std::chrono::seconds(1), 2 * static_cast<double>(trial.size) /
                                                            view.link_rate->bytes_per_second());
  network.elapsed += nccl_failures.empty() ? time : trial.limit;
  return {.failures = nccl_failures, .time = time};
}

std::vector<Finding> SimulatedCluster::run_collectives(const ScenarioRequest& request) {
  Inputs inputs;
  collectives = make_plan(request, view, inputs);
  for (const Phase& phase : collectives->phases)
    network.elapsed +=
        collectives->arms[phase.arm].timing.warmup + collectives->arms[phase.arm].timing.duration;
  return {};
}

ErrorCounters SimulatedCluster::read_error_counters() {
  ErrorCounters read{.flaps = std::vector<int>(view.ranks())};
  for (int rank = 0; rank < view.ranks(); ++rank) {
    const RankRow& row = view.rank_rows[rank];
    read.counters.push_back(
        {.host = row.host, .nic = row.nic, .meaning = "errors_in", .rdma_port = row.rdma_port});
    read.samples[rank] = {{0, rank, 0, 0}, {0, rank, elapsed().count(), crc_errors[rank]}};
  }
  return read;
}

}  // namespace crosstalk
