#include "bench/run/plan_run.hpp"

#include "bench/bootstrap/launch.hpp"
#include "bench/bootstrap/rank_status.hpp"
#include "bench/run/conditions.hpp"
#include "bench/run/describe_run.hpp"
#include "bench/run/resume.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "plan/in_host.hpp"
#include "plan/run_cost.hpp"

namespace crosstalk {
namespace {

void announce(const ClusterView& cluster, const Plan& plan) {
  constexpr std::size_t longest_list = 60;
  fmt::print(stderr, "crosstalk: {} on {}; {} of {}, {} in all\n", counted(cluster.ranks(), "rank"),
             counted(std::ssize(cluster.hosts), cluster.emulated ? "emulated host" : "host"),
             counted(plan.trials, "trial"), counted(std::ssize(plan.arms), "arm"),
             counted(std::ssize(plan.phases), "phase"));
  for (const Job& job : plan.arms.front().jobs) {
    const std::string ranks = format_rank_list(job.ranks);
    fmt::print(
        stderr, "  {}: {} of {} on {} over {}{}\n", job.name, job.pattern->name,
        format_size(job.workload.size),
        ranks.size() <= longest_list ? "ranks " + ranks : counted(job.workload.ranks, "rank"),
        job.transport.traits.name, plan.arms.size() > 1 ? ", in the first arm" : "");
  }
  for (const Finding& note : plan.notes) fmt::print(stderr, "  {}\n", format_finding(note));
}

RankResources set_up(const RankContext& context, const Plan& plan) {
  rank_status.enter("setting up", std::chrono::minutes(30));
  if (!plan.arms.empty()) rank_status.limit_calls(plan.arms.front().timing.timeout);
  all_or_none(context.world, [&] { check_control_nic(context.cluster, plan); });
  return plan.phases.empty() ? RankResources{} : allocate_resources(context, plan);
}

}  // namespace

PlanRun::PlanRun(const Launch& launch, Plan plan, const std::function<void(RecordHeader&)>& amend)
    : launch_(launch),
      context_(launch.context),
      plan_(std::move(plan)),
      resources_(set_up(context_, plan_)),
      counters_(find_counters(context_, launch.request.switches)),
      clock_(context_.world, context_.host) {
  const Conditions conditions =
      plan_.phases.empty() ? Conditions{} : measure_conditions(context_, plan_, resources_, clock_);
  settle_in_host(conditions);
  steering_.emplace(context_, plan_, resources_);
  all_or_none(context_.world, [&] {
    if (context_.world.is_first()) begin_record(conditions, amend);
  });
  context_.world.broadcast(first_phase_);
  for (Arm& arm : plan_.arms) context_.world.broadcast(arm.timing.timeout);
}

/// A resumed run goes on as it began, whatever the rates are today.
void PlanRun::settle_in_host(const Conditions& conditions) {
  std::vector<int> rows;
  all_or_none(context_.world, [&] {
    if (!context_.world.is_first()) return;
    rows = launch_.request.resumes ? skipping_jobs(RecordReader(launch_.request.output))
                                   : jobs_to_skip(plan_, context_.cluster, conditions);
  });
  context_.world.broadcast(rows);
  skip_in_host(plan_, context_.cluster, rows);
}

void PlanRun::begin_record(const Conditions& conditions,
                           const std::function<void(RecordHeader&)>& amend) {
  const ClusterView& cluster = context_.cluster;
  const Forecast expected = forecast(plan_, cluster, conditions);
  for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm)
    plan_.arms[arm].timing.timeout = timeout_for(plan_.arms[arm], expected.arms[arm]);
  std::vector<Finding>& notes = plan_.notes;
  notes.insert(notes.begin(), cluster.fabric_notes.begin(), cluster.fabric_notes.end());
  for (const auto& more : {cost_of_run(plan_, cluster, expected).findings, expected.findings,
                           launch_.watchdog.notes(), resources_.notes.findings})
    notes.insert(notes.end(), more.begin(), more.end());

  RecordHeader header =
      describe_run(context_, plan_, conditions, expected, launch_.inputs, launch_.request.command);
  header.counters = counters_.rows;
  header.about.insert(header.about.end(), resources_.notes.facts.begin(),
                      resources_.notes.facts.end());
  if (amend) amend(header);
  open_record(std::move(header));
  if (!plan_.phases.empty()) announce(cluster, plan_);
  progress_.emplace(plan_, first_phase_);
}

void PlanRun::open_record(RecordHeader header) {
  const RunRequest& request = launch_.request;
  if (!request.resumes) {
    writer_.emplace(request.output, std::move(header), request.existing);
    return;
  }
  const RecordReader record(request.output);
  check_resumable(record, header);
  // The run's clock goes on from well after the last phase, whose iterations may outlast its
  // window.
  if (const auto phases = record.read<PhaseRow>(); !phases.empty())
    clock_.advance(Duration(phases.back().close_ns) +
                   4 * Duration(header.arms[phases.back().arm].timeout_ns));
  writer_.emplace(record);
  first_phase_ = static_cast<int>(record.parts());
}

void PlanRun::measure() {
  const RunContext run{context_,
                       plan_,
                       resources_,
                       counters_,
                       clock_,
                       *steering_,
                       launch_.watchdog,
                       writer_ ? &*writer_ : nullptr,
                       progress_ ? &*progress_ : nullptr};
  run_phases(run, first_phase_);
}

void PlanRun::finish() {
  rank_status.enter("writing the record");
  // CUDA wants a buffer unmapped everywhere before its owner frees it, and the ranks meet below.
  for (const auto& [memory, arena] : resources_.arenas) arena->unmap_others();
  all_or_none(context_.world, [&] {
    const AnyCore compressing;
    if (writer_) writer_->finish();
  });
}

}  // namespace crosstalk
