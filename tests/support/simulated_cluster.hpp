#pragma once

#include <map>
#include <string>

#include "accept/cluster_prober.hpp"
#include "accept/context.hpp"
#include "analysis/reports/verdict/verdict.hpp"
#include "probing/cluster_view.hpp"
#include "support/simulated_fabric.hpp"

namespace crosstalk {

/// Hosts with a GPU and an mlx5 RoCE port for each rank, on a simulated fabric.
class SimulatedCluster final : public ClusterProber {
 public:
  /// `fabric` is a generator's description.
  explicit SimulatedCluster(const std::string& fabric, SimulationOptions options = {});

  /// As if no fabric file had been given.
  void hide_fabric_file() { view.fabric.reset(); }
  void leave_out_last_host();
  /// All of `accept`.
  Verdict accept(const std::vector<std::string>& sets = {}, AcceptScope scope = {});

  [[nodiscard]] Duration elapsed() const override { return network.elapsed; }
  HostChecks check_hosts() override;
  HostSpeeds time_hosts(const std::set<int>& hosts, const std::set<int>& in_new_memory,
                        Duration length) override;
  std::map<int, std::string> open_nics(const std::vector<int>& ranks, Memory memory) override;
  Prober& fabric() override { return network; }
  std::vector<GpuStatus> try_gpus() override;
  NcclOutcome try_nccl_allreduce(const NcclTrial& trial) override;
  /// It plans them as a launch would, and sends nothing. They take their expected times where
  /// `times_collectives` is set, which is slow at full size.
  std::vector<Finding> run_collectives(const ScenarioRequest& request) override;
  ErrorCounters read_error_counters() override;

  ClusterView view;
  SimulatedFabric network;
  // More faults, by rank:
  std::map<int, double> slow_gpus;  ///< the share of its NIC's rate that each reaches
  std::map<int, std::string> gpu_refusals;
  std::map<int, std::string> gpu_faults;
  std::map<int, NcclFailure> nccl_failures;
  std::map<int, std::map<std::string, std::int64_t>> counted;  ///< by the counter's meaning
  std::set<int> hosts_on_sockets;                              ///< where NCCL finds no RDMA
  std::optional<PortCounts> switches_before;
  PortCounts switches_after;

  bool times_collectives = false;

  std::vector<int> nccl_ranks;
  std::optional<Plan> collectives;
};

}  // namespace crosstalk
