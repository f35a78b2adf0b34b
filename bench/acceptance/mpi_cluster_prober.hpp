#pragma once

#include <functional>
#include <optional>

#include "accept/cluster_prober.hpp"
#include "analysis/reports/verdict/verdict.hpp"
#include "bench/acceptance/host_timer.hpp"
#include "bench/acceptance/probe_job.hpp"
#include "bench/bootstrap/rank_status.hpp"
#include "bench/counters/nic_counters.hpp"
#include "bench/run/plan_run.hpp"

namespace crosstalk {

/// Does to the real cluster what `accept`'s stages on rank 0 ask. Every rank makes one.
class MpiClusterProber final : public ClusterProber {
 public:
  /// Collective. The error counters are watched from now on.
  MpiClusterProber(LeaderCalls& calls, const Launch& launch, Arm sample);

  [[nodiscard]] Duration elapsed() const override { return now() - began_.taken; }
  HostChecks check_hosts() override { return in_time(check_hosts_, {}); }
  HostSpeeds time_hosts(const std::set<int>& hosts, const std::set<int>& in_new_memory,
                        Duration length) override {
    return in_time(time_hosts_, {hosts, in_new_memory, length});
  }
  std::map<int, std::string> open_nics(const std::vector<int>& ranks, Memory memory) override {
    return in_time(open_nics_, {ranks, memory});
  }
  Prober& fabric() override { return fabric_; }
  std::vector<GpuStatus> try_gpus() override { return try_gpus_({}); }
  NcclOutcome try_nccl_allreduce(const NcclTrial& trial) override { return try_nccl_(trial); }
  std::vector<Finding> run_collectives(const ScenarioRequest& request) override {
    return run_collectives_(request);
  }
  ErrorCounters read_error_counters() override;

  // On rank 0:
  [[nodiscard]] RecordHeader header_without_phases() const;
  /// The record of the collectives begins with this much.
  void keep_progress(Verdict so_far) { so_far_ = std::move(so_far); }
  [[nodiscard]] bool holds_record() const { return run_.has_value(); }

  /// Collective, and only rank 0's verdict is read. False where no collectives began a record.
  bool finish_record(const Verdict& verdict);

 private:
  struct Nothing {};
  using RanksAndMemory = std::pair<std::vector<int>, Memory>;

  /// For a step with no deadlines of its own.
  template <class Result, class Request>
  static Result in_time(const std::function<Result(Request)>& step, Request request) {
    constexpr int timeouts = 20;
    const RankStatus::Limit limit(timeouts * rank_status.timeout());
    return step(std::move(request));
  }
  [[nodiscard]] PortCounts poll_switches() const;
  void begin_polling_switches();

  // Every rank's part in each:
  HostChecks check_own_host();
  [[nodiscard]] bool is_lossless() const;
  [[nodiscard]] std::optional<std::int64_t> read_resends() const;
  std::map<int, std::string> open_own_nic(const RanksAndMemory& request);
  void close_own_nic();
  [[nodiscard]] std::vector<GpuStatus> gather_gpus() const;
  NcclOutcome join_nccl(const NcclTrial& trial);
  std::vector<Finding> join_collectives(const ScenarioRequest& request);
  ErrorCounters read_own_counters();

  std::string switch_command_;
  RunRequest request_;  ///< for the collectives
  Launch launch_;
  const RankContext& context_;
  Arm sample_;
  ClockReading began_{now()};
  LaunchCounters counters_;
  PhaseCounters samplers_{counters_};
  NicCounters own_nic_;
  std::optional<PortCounts> switches_before_;
  int flaps_before_ = 0;
  HostTimer timer_{context_};
  std::optional<ProbeJob> probe_job_;
  ProbeEndpoint endpoint_;
  Tracing tracing_;
  MpiProber fabric_;
  Verdict so_far_;
  std::optional<PlanRun> run_;

  std::function<HostChecks(Nothing)> check_hosts_;
  std::function<HostSpeeds(HostTimer::Request)> time_hosts_;
  std::function<std::map<int, std::string>(RanksAndMemory)> open_nics_;
  std::function<std::vector<GpuStatus>(Nothing)> try_gpus_;
  std::function<NcclOutcome(NcclTrial)> try_nccl_;
  std::function<std::vector<Finding>(ScenarioRequest)> run_collectives_;
  std::function<ErrorCounters(Nothing)> read_error_counters_;
};

}  // namespace crosstalk
