#include "bench/acceptance/mpi_cluster_prober.hpp"

#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "bench/acceptance/nccl_trial.hpp"
#include "bench/bootstrap/control_network.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/checks/all_hosts.hpp"
#include "bench/checks/gpu_checks.hpp"
#include "bench/counters/shell_command.hpp"
#include "bench/counters/switch_text.hpp"
#include "bench/host/rdma_rules.hpp"
#include "bench/run/describe_run.hpp"
#include "core/text.hpp"
#include "plan/forecast_findings.hpp"

namespace crosstalk {
namespace {

constexpr int probes_in_a_timeout = 15;
constexpr Duration counter_interval = std::chrono::seconds(10);

}  // namespace

MpiClusterProber::MpiClusterProber(LeaderCalls& calls, const Launch& launch, Arm sample)
    : switch_command_(launch.request.switches.command),
      request_(launch.request),
      launch_{request_,        launch.context,     launch.inputs,
              launch.watchdog, launch.memory_note, launch.nccl_note},
      context_(launch.context),
      sample_(std::move(sample)),
      counters_(find_counters(context_)),
      own_nic_(nic_port_of(context_.own_row())),
      endpoint_{.entropy = Seed().with("accept"),
                .timeout = sample_.timing.timeout / probes_in_a_timeout},
      fabric_(calls, context_, endpoint_, tracing_),
      check_hosts_(calls.add<Nothing>([this](Nothing) { return check_own_host(); })),
      time_hosts_(
          calls.add<HostTimer::Request>([this](const auto& asked) { return timer_.time(asked); })),
      open_nics_(
          calls.add<RanksAndMemory>([this](const auto& asked) { return open_own_nic(asked); })),
      try_gpus_(calls.add<Nothing>([this](Nothing) { return gather_gpus(); })),
      try_nccl_(calls.add<NcclTrial>([this](const auto& asked) { return join_nccl(asked); })),
      run_collectives_(calls.add<ScenarioRequest>(
          [this](const auto& asked) { return join_collectives(asked); })),
      read_error_counters_(calls.add<Nothing>([this](Nothing) { return read_own_counters(); })) {
  sample_.jobs.front().ranks = {context_.world.rank(), context_.world.rank()};
  request_.existing = Existing::replace;
  if (sample_.jobs.front().transport.traits.owns_queue_pairs())
    endpoint_.read_resends = [this] { return read_resends(); };
  all_or_none(context_.world, [&] {
    if (context_.world.is_first() && !switch_command_.empty()) begin_polling_switches();
  });
  samplers_.start_own(counter_interval);
}

PortCounts MpiClusterProber::poll_switches() const {
  return located("--switch-counters", [&] {
    return parse_port_counts(output_of_command(switch_command_, std::chrono::minutes(5)));
  });
}

/// The collectives sample the switches too, if the command is quick and gives the same series each
/// time.
void MpiClusterProber::begin_polling_switches() {
  const Time asked = now();
  switches_before_ = poll_switches();
  if (now() - asked > std::chrono::seconds(2) || switches_before_->omits_zeros)
    request_.switches = {};
}

std::optional<std::int64_t> MpiClusterProber::read_resends() const {
  const CounterSet::Values values = own_nic_.read();
  std::optional<std::int64_t> sum;
  for (std::size_t row = 0; row < values.size(); ++row)
    if (const std::string& meaning = own_nic_.rows()[row].meaning;
        values[row] && (meaning == "sequence_naks_in" || meaning == "ack_timeouts"))
      sum = sum.value_or(0) + values[row]->whole;
  return sum;
}

bool MpiClusterProber::is_lossless() const {
  const Nic& nic = context_.devices.nic;
  const TransportOptions& options = sample_.jobs.front().transport;
  if (!nic.rdma || !nic.is_up || !options.traits.owns_queue_pairs()) return false;
  if (!nic.rdma->is_ethernet) return true;
  if (const auto dcb = context_.inventory.details_of(nic).dcb)
    return dcb->has_pfc(
        priority_of(*dcb, options.traffic_class.value_or(0), options.service_level.value_or(0)));
  // mlx5 lists the pause counters of only those priorities that have PFC.
  constexpr int classes_in_a_priority = 32;
  return std::ranges::any_of(own_nic_.rows(), [&](const CounterRow& row) {
    return row.meaning == "pause_frames_in" &&
           row.priority == options.traffic_class.value_or(0) / classes_in_a_priority;
  });
}

HostChecks MpiClusterProber::check_own_host() {
  // In a soak test, the last pass's.
  if (run_) run_->finish();
  run_.reset();
  const Nic& nic = context_.devices.nic;
  const Job& job = sample_.jobs.front();
  HostChecks checks{
      check_all_hosts(context_, job, nic.is_up).findings,
      context_.world.gather(PortStatus{
          nic.is_up, nic.is_up || !nic.absent_because.empty() ? "" : nic.state(), is_lossless()})};
  // The GPUs' own stage reports these, so that they keep no host out of the fabric's tests.
  std::erase_if(checks.findings,
                [](const Finding& finding) { return finding.code == codes::gpu_unusable; });
  for (const Finding& note : launch_.watchdog.notes()) checks.findings.push_back(note);
  for (const Finding& note : launch_.notes(context_.cluster.all_ranks_have_gpus))
    checks.findings.push_back(note);
  if (!job.transport.traits.shares_control_network)
    if (auto warning = find_mpi_on_fabric(context_, Severity::warning))
      checks.findings.push_back(std::move(*warning));
  return checks;
}

std::map<int, std::string> MpiClusterProber::open_own_nic(const RanksAndMemory& request) {
  close_own_nic();
  Job job = sample_.jobs.front();
  job.ranks = request.first;
  // The user's `memory` holds for the links' tests.
  if (request.second != Memory::host) job.transport.memory = request.second;
  if (probe_job_.emplace(context_, std::move(job)).is_member()) {
    endpoint_.job = &probe_job_->job();
    endpoint_.membership = &probe_job_->membership();
  }
  return probe_job_->refusals();
}

void MpiClusterProber::close_own_nic() {
  if (endpoint_.membership != nullptr)
    launch_.watchdog.count_reported(endpoint_.membership->transport->take_events());
  endpoint_.job = nullptr;
  endpoint_.membership = nullptr;
  probe_job_.reset();
}

std::vector<GpuStatus> MpiClusterProber::gather_gpus() const {
  const GpuFault fault = try_own_gpu(context_).value_or(GpuFault{});
  return context_.world.gather(
      GpuStatus{context_.devices.gpu.visible, fault.cause, fault.is_of_build});
}

NcclOutcome MpiClusterProber::join_nccl(const NcclTrial& trial) {
  close_own_nic();
  return run_nccl_trial(context_, trial);
}

RecordHeader MpiClusterProber::header_without_phases() const {
  const Plan plan{.trials = 1, .arms = {sample_}};
  RecordHeader header = describe_run(context_, plan, {}, forecast(plan, context_.cluster, {}),
                                     launch_.inputs, request_.command);
  header.counters = counters_.rows;
  return header;
}

std::vector<Finding> MpiClusterProber::join_collectives(const ScenarioRequest& request) {
  Plan plan;
  all_or_none(context_.world, [&] { plan = make_plan(request, context_.cluster, launch_.inputs); });
  plan.notes.clear();
  close_own_nic();
  run_.emplace(launch_, std::move(plan),
               [&](RecordHeader& header) { record_verdict(header, so_far_); });
  run_->measure();
  std::vector<Finding> notes;
  if (const RecordHeader* header = run_->header())
    for (const JobRow& job : header->jobs)
      if (job.skips_in_host()) notes.push_back(in_host_skipped(job.name));
  return notes;
}

ErrorCounters MpiClusterProber::read_error_counters() {
  Reading<PortCounts> after;
  try {
    if (switches_before_) after.value = poll_switches();
  } catch (const InputError& failure) {
    after.error = failure.what();
  }
  ErrorCounters read = in_time(read_error_counters_, {});
  read.switches_before =
      after.value ? std::exchange(switches_before_, after.value) : switches_before_;
  read.switches_after = std::move(after);
  return read;
}

ErrorCounters MpiClusterProber::read_own_counters() {
  close_own_nic();
  samplers_.stop();
  ErrorCounters read{.counters = counters_.rows};
  const std::vector<CounterSampleRow> own = samplers_.rows(0, ClockMap(began_, {now()}));
  context_.world.collect(
      std::ssize(own), [&](std::int64_t row) { return own[row]; },
      [&](const std::vector<CounterSampleRow>& batch) {
        for (const CounterSampleRow& sample : batch) read.samples[sample.counter].push_back(sample);
      });
  const int flaps = launch_.watchdog.flap_count();
  read.flaps = context_.world.gather(flaps - std::exchange(flaps_before_, flaps));
  samplers_.start_own(counter_interval);
  return read;
}

bool MpiClusterProber::finish_record(const Verdict& verdict) {
  close_own_nic();
  if (!run_) return false;
  if (RecordHeader* header = run_->header()) record_verdict(*header, verdict);
  run_->finish();
  return true;
}

}  // namespace crosstalk
