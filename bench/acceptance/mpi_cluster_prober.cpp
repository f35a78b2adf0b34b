#include "bench/acceptance/mpi_cluster_prober.hpp"

#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "bench/acceptance/nccl_trial.hpp"
#include "bench/bootstrap/control_network.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/checks/all_hosts.hpp"
#include "bench/checks/gpu_checks.hpp"
#include "core/text.hpp"
#include "plan/forecast_findings.hpp"

namespace crosstalk {
namespace {

constexpr int probes_in_a_timeout = 15;

}  // namespace

MpiClusterProber::MpiClusterProber(LeaderCalls& calls, const Launch& launch, Arm sample)
    : launch_(launch),
      context_(launch.context),
      sample_(std::move(sample)),
      counters_(find_counters(context_, launch.request.switches)),
      endpoint_{.entropy = Seed().with("accept"),
                .timeout = sample_.timing.timeout / probes_in_a_timeout},
      tracing_{Tracer(context_.devices.nic.name)},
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
      read_error_counters_(calls.add<Nothing>([this](Nothing) { return stop_own_counters(); })) {
  sample_.jobs.front().ranks = {context_.world.rank(), context_.world.rank()};
  samplers_.start_switches();
  samplers_.start_own(std::chrono::seconds(10));
}

HostChecks MpiClusterProber::check_own_host() const {
  const Nic& nic = context_.devices.nic;
  const Job& job = sample_.jobs.front();
  HostChecks checks{check_all_hosts(context_, job, nic.is_up).findings,
                    context_.world.gather(PortStatus{
                        nic.is_up, nic.is_up || !nic.absent_because.empty() ? "" : nic.state()})};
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

void MpiClusterProber::begin_record(Plan plan) {
  close_own_nic();
  run_.emplace(launch_, std::move(plan),
               [&](RecordHeader& header) { record_progress(header, so_far_); });
}

std::vector<Finding> MpiClusterProber::join_collectives(const ScenarioRequest& request) {
  Plan plan;
  all_or_none(context_.world, [&] { plan = make_plan(request, context_.cluster, launch_.inputs); });
  plan.notes.clear();
  begin_record(std::move(plan));
  run_->measure();
  std::vector<Finding> notes;
  if (const RecordHeader* header = run_->header())
    for (const JobRow& job : header->jobs)
      if (job.skips_in_host()) notes.push_back(in_host_skipped(job.name));
  return notes;
}

ErrorCounters MpiClusterProber::stop_own_counters() {
  close_own_nic();
  samplers_.stop();
  ErrorCounters read{.counters = counters_.rows, .has_switch_command = !counters_.switches.empty()};
  const std::vector<CounterSampleRow> own = samplers_.rows(0, ClockMap(began_, {now()}));
  context_.world.collect(
      std::ssize(own), [&](std::int64_t row) { return own[row]; },
      [&](const std::vector<CounterSampleRow>& batch) {
        for (const CounterSampleRow& sample : batch) read.samples[sample.counter].push_back(sample);
      });
  read.flaps = context_.world.gather(launch_.watchdog.flap_count());
  return read;
}

void MpiClusterProber::finish_record(const Verdict& verdict) {
  if (!run_) begin_record({.trials = 1, .arms = {sample_}});
  if (RecordHeader* header = run_->header()) record_verdict(*header, verdict);
  run_->finish();
}

}  // namespace crosstalk
