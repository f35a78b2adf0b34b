#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace crosstalk {

/// The kind of a finding. It is not an enum, since a later release's record may hold new kinds.
class FindingCode {
 public:
  constexpr FindingCode() = default;
  constexpr explicit FindingCode(std::string_view name) {
    std::copy_n(name.begin(), std::min(name.size(), name_.size() - 1), name_.begin());
  }

  [[nodiscard]] constexpr std::string_view name() const { return name_.data(); }
  auto operator<=>(const FindingCode&) const = default;

 private:
  std::array<char, 40> name_{};
};

// Users' scripts depend on these names. docs/findings.md says what each means.
namespace codes {

// Of a run's figures
inline constexpr FindingCode incomplete_run{"incomplete-run"};
inline constexpr FindingCode starved{"starved"};
inline constexpr FindingCode sample_limit{"sample-limit"};
inline constexpr FindingCode ranks_summarised{"ranks-summarised"};
inline constexpr FindingCode cpu_bound{"cpu-bound"};
inline constexpr FindingCode above_line_rate{"above-line-rate"};
inline constexpr FindingCode few_trials{"few-trials"};
inline constexpr FindingCode native_paths{"native-paths"};
inline constexpr FindingCode paths_not_drawn{"paths-not-drawn"};
inline constexpr FindingCode clock_error{"clock-error"};
inline constexpr FindingCode one_host{"one-host"};
inline constexpr FindingCode payload_bypassed_nic{"payload-bypassed-nic"};
inline constexpr FindingCode payload_not_rdma{"payload-not-rdma"};
inline constexpr FindingCode payload_unconfirmed{"payload-unconfirmed"};
inline constexpr FindingCode counter_lost{"counter-lost"};
inline constexpr FindingCode below_expected{"below-expected"};
inline constexpr FindingCode model_mismatch{"model-mismatch"};
inline constexpr FindingCode straggler{"straggler"};
inline constexpr FindingCode stall{"stall"};
inline constexpr FindingCode link_flap{"link-flap"};
inline constexpr FindingCode bandwidth_drop{"bandwidth-drop"};
inline constexpr FindingCode nic_event{"nic-event"};
inline constexpr FindingCode cure{"cure"};
inline constexpr FindingCode shared_link{"shared-link"};
inline constexpr FindingCode pause_spreading{"pause-spreading"};
inline constexpr FindingCode ecn_throttling{"ecn-throttling"};
inline constexpr FindingCode host_bound{"host-bound"};
inline constexpr FindingCode unexplained{"unexplained"};
inline constexpr FindingCode pause_storm{"pause-storm"};
inline constexpr FindingCode buffer_pressure{"buffer-pressure"};
inline constexpr FindingCode steering_failed{"steering-failed"};
inline constexpr FindingCode steering_unchecked{"steering-unchecked"};
inline constexpr FindingCode collisions_remain{"collisions-remain"};
inline constexpr FindingCode traces_unanswered{"traces-unanswered"};
inline constexpr FindingCode mpi_on_fabric{"mpi-on-fabric"};
inline constexpr FindingCode watchdog_alone{"watchdog-alone"};
inline constexpr FindingCode host_copy_limit{"host-copy-limit"};
inline constexpr FindingCode copy_launch_limit{"copy-launch-limit"};
inline constexpr FindingCode in_host_skipped{"in-host-skipped"};
inline constexpr FindingCode forwarding_skipped{"forwarding-skipped"};

// Of hosts and NICs
inline constexpr FindingCode link_down{"link-down"};
inline constexpr FindingCode nic_missing{"nic-missing"};
inline constexpr FindingCode config_mismatch{"config-mismatch"};
inline constexpr FindingCode cannot_run{"cannot-run"};
inline constexpr FindingCode launch_mismatch{"launch-mismatch"};
inline constexpr FindingCode memlock_low{"memlock-low"};
inline constexpr FindingCode neighbour_table_small{"neighbour-table-small"};
inline constexpr FindingCode no_gid{"no-gid"};
inline constexpr FindingCode gid_not_routed{"gid-not-routed"};
inline constexpr FindingCode priority_without_pfc{"priority-without-pfc"};
inline constexpr FindingCode pcie_slow{"pcie-slow"};
inline constexpr FindingCode bond_underused{"bond-underused"};
inline constexpr FindingCode nic_shared{"nic-shared"};
inline constexpr FindingCode gpu_shared{"gpu-shared"};
inline constexpr FindingCode no_gpudirect{"no-gpudirect"};
inline constexpr FindingCode gpu_far{"gpu-far"};
inline constexpr FindingCode gpu_unusable{"gpu-unusable"};
inline constexpr FindingCode numa_far{"numa-far"};
inline constexpr FindingCode nic_untested{"nic-untested"};

// Of an acceptance
inline constexpr FindingCode slow_link{"slow-link"};
inline constexpr FindingCode slow_host{"slow-host"};
inline constexpr FindingCode slow_gpu_path{"slow-gpu-path"};
inline constexpr FindingCode high_latency{"high-latency"};
inline constexpr FindingCode unreachable{"unreachable"};
inline constexpr FindingCode link_errors{"link-errors"};
inline constexpr FindingCode miswired{"miswired"};
inline constexpr FindingCode unplanned_link{"unplanned-link"};
inline constexpr FindingCode fabric_wide{"fabric-wide"};
inline constexpr FindingCode budget_spent{"budget-spent"};
inline constexpr FindingCode untested{"untested"};
inline constexpr FindingCode nccl_allreduce{"nccl-allreduce"};
inline constexpr FindingCode nccl_failed{"nccl-failed"};
inline constexpr FindingCode nccl_slow{"nccl-slow"};
inline constexpr FindingCode host_missing{"host-missing"};
inline constexpr FindingCode link_loss{"link-loss"};
inline constexpr FindingCode link_intermittent{"link-intermittent"};
inline constexpr FindingCode switch_down{"switch-down"};
inline constexpr FindingCode mtu_mismatch{"mtu-mismatch"};
inline constexpr FindingCode paths_unverified{"paths-unverified"};

// Of real jobs
inline constexpr FindingCode job_paused{"job-paused"};
inline constexpr FindingCode traffic_stopped{"traffic-stopped"};
inline constexpr FindingCode slow_communicator{"slow-communicator"};
inline constexpr FindingCode ranks_behind{"ranks-behind"};

// Of a plan
inline constexpr FindingCode no_shared_link{"no-shared-link"};
inline constexpr FindingCode long_run{"long-run"};
inline constexpr FindingCode large_record{"large-record"};
inline constexpr FindingCode job_too_small{"job-too-small"};
inline constexpr FindingCode job_split{"job-split"};
inline constexpr FindingCode few_nics_loaded{"few-nics-loaded"};
inline constexpr FindingCode no_expected_time{"no-expected-time"};
inline constexpr FindingCode paths_unknown{"paths-unknown"};
inline constexpr FindingCode in_host_rate_unknown{"in-host-rate-unknown"};
inline constexpr FindingCode training_shrunk{"training-shrunk"};
inline constexpr FindingCode trace_replayed{"trace-replayed"};
inline constexpr FindingCode fabric_doubt{"fabric-doubt"};
inline constexpr FindingCode fabric_unmatched{"fabric-unmatched"};
inline constexpr FindingCode hosts_in_launch_order{"hosts-in-launch-order"};

// Of choices made for you
inline constexpr FindingCode transport_chosen{"transport-chosen"};
inline constexpr FindingCode nic_chosen{"nic-chosen"};
inline constexpr FindingCode gid_chosen{"gid-chosen"};
inline constexpr FindingCode class_chosen{"class-chosen"};
inline constexpr FindingCode routing_chosen{"routing-chosen"};
inline constexpr FindingCode priority_chosen{"priority-chosen"};
inline constexpr FindingCode link_rate_assumed{"link-rate-assumed"};
inline constexpr FindingCode library_choice{"library-choice"};
inline constexpr FindingCode size_rounded{"size-rounded"};
inline constexpr FindingCode memory_by_socket{"memory-by-socket"};
inline constexpr FindingCode mpi_chooses_nic{"mpi-chooses-nic"};
inline constexpr FindingCode nccl_chooses_nic{"nccl-chooses-nic"};

// Of comparisons, simulators and imports
inline constexpr FindingCode regression{"regression"};
inline constexpr FindingCode gate_uncertain{"gate-uncertain"};
inline constexpr FindingCode not_compared{"not-compared"};
inline constexpr FindingCode prediction_error{"prediction-error"};
inline constexpr FindingCode nothing_scored{"nothing-scored"};
inline constexpr FindingCode not_scored{"not-scored"};
inline constexpr FindingCode used_to_fit{"used-to-fit"};
inline constexpr FindingCode simulator_drops{"simulator-drops"};
inline constexpr FindingCode unknown_column{"unknown-column"};
inline constexpr FindingCode log_run_failed{"log-run-failed"};
inline constexpr FindingCode log_cut_short{"log-cut-short"};
inline constexpr FindingCode log_wrong_values{"log-wrong-values"};
inline constexpr FindingCode log_rows_skipped{"log-rows-skipped"};
inline constexpr FindingCode log_ranks_unknown{"log-ranks-unknown"};
inline constexpr FindingCode log_ranks_missing{"log-ranks-missing"};
inline constexpr FindingCode log_hosts_differ{"log-hosts-differ"};

}  // namespace codes

}  // namespace crosstalk
