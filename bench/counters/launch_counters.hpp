#pragma once

#include "bench/bootstrap/rank_context.hpp"
#include "bench/counters/sampler.hpp"
#include "bench/counters/switch_request.hpp"

namespace crosstalk {

/// The counters of a launch, as this rank knows them.
struct LaunchCounters {
  std::vector<CounterRow> rows;  ///< of all hosts, and then of the switches; on rank 0 only
  CounterSets own;               ///< on each host's first rank
  int first_row = 0;             ///< this host's, in `rows`
  // On rank 0, where they were asked for:
  CounterSets switches;
  int first_switch_row = 0;
  Duration switch_interval{0};
};

inline NicPort nic_port_of(const RankRow& row) { return {row.nic, row.rdma_device, row.rdma_port}; }

CounterSets host_counters(const std::vector<NicPort>& nics);

/// Collective. A switch command that fails is refused here, before any traffic.
LaunchCounters number_counters(const Communicator& world, const std::string& host, CounterSets own,
                               const SwitchRequest& switches);
/// The same, for the NICs that the ranks have.
LaunchCounters find_counters(const RankContext& context, const SwitchRequest& switches = {});

/// Samples this rank's share of a launch's counters through one phase.
class PhaseCounters {
 public:
  explicit PhaseCounters(const LaunchCounters& counters) : counters_(counters) {}

  void start_switches();
  void start_own(Duration interval);
  void stop();
  [[nodiscard]] std::vector<CounterSampleRow> rows(int phase, const ClockMap& clock) const;

 private:
  const LaunchCounters& counters_;
  // Each has a thread, so that a slow switch never delays the NICs' samples.
  std::optional<Sampler> switches_;
  std::optional<Sampler> own_;
};

}  // namespace crosstalk
