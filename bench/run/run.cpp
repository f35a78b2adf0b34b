#include "bench/run/run.hpp"

#include <cstdio>

#include "bench/bootstrap/control_network.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/bootstrap/rank_status.hpp"
#include "bench/run/conditions.hpp"
#include "bench/run/describe_run.hpp"
#include "bench/run/phase_runner.hpp"
#include "bench/run/resume.hpp"
#include "bench/run/run_plan.hpp"
#include "bench/setup/launch_fabric.hpp"
#include "core/environment.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "plan/in_host.hpp"

namespace crosstalk {
namespace {

void announce(const RankContext& context, const Plan& plan) {
  constexpr std::size_t longest_list = 60;
  fmt::print(
      stderr, "crosstalk: {} on {}; {} of {}, {} in all\n", counted(context.world.size(), "rank"),
      counted(std::ssize(context.cluster.hosts), context.emulated ? "emulated host" : "host"),
      counted(plan.trials, "trial"), counted(std::ssize(plan.arms), "arm"),
      counted(std::ssize(plan.phases), "phase"));
  for (const Job& job : plan.arms.front().jobs) {
    const std::string ranks = format_rank_list(job.ranks);
    fmt::print(
        stderr, "  {}: {} of {} on {} over {}{}\n", job.name, job.pattern->name,
        format_size(job.workload.size),
        ranks.size() <= longest_list ? "ranks " + ranks : counted(job.workload.ranks, "rank"),
        job.transport.name, plan.arms.size() > 1 ? ", in the first arm" : "");
  }
  for (const Finding& note : notes_on(context, plan))
    fmt::print(stderr, "  {}\n", format_finding(note));
}

/// On rank 0. Gives the first phase that is still to run.
int open_record(std::optional<RecordWriter>& writer, const RunRequest& request, RecordHeader header,
                ClockSync& clock) {
  if (!request.resumes) {
    writer.emplace(request.output, std::move(header), request.existing);
    return 0;
  }
  const RecordReader record(request.output);
  check_resumable(record, header);
  // The run's clock goes on from well after the last phase, whose iterations may outlast its
  // window.
  if (const auto phases = record.read<PhaseRow>(); !phases.empty())
    clock.advance(Duration(phases.back().close_ns) +
                  4 * Duration(header.arms[phases.back().arm].timeout_ns));
  writer.emplace(record);
  return static_cast<int>(record.parts());
}

/// Collective. A resumed run goes on as it began, whatever the rates are today.
void settle_in_host(Plan& plan, const Launch& launch, const Conditions& conditions) {
  const RankContext& context = launch.context;
  std::vector<int> rows;
  all_or_none(context.world, [&] {
    if (!context.world.is_first()) return;
    rows = launch.request.resumes ? skipping_jobs(RecordReader(launch.request.output))
                                  : jobs_to_skip(plan, context.cluster, conditions);
  });
  context.world.broadcast_values(rows);
  skip_in_host(plan, context.cluster, rows);
}

}  // namespace

ExitStatus run_launched(const RunRequest& request, const std::function<void(Launch&)>& body) {
  const std::string control_nic = confine_mpi(request.control_nic, mentions_mpi(request.scenario));
  return run_as_rank([&](const Communicator& world) {
    all_or_none(world, [&] {
      if (const std::string cause = launch_mismatch(world); !cause.empty())
        throw InputError("{}", cause);
    });
    RankContext context = join_launch(world, request.nics, request.fabric);
    context.control_nic = control_nic;
    Inputs inputs;
    std::vector<Finding> fabric_notes = find_ranks_in_fabric(context, inputs);
    Watchdog watchdog(context, request.output.string() + ".hang.txt");
    Launch launch{request, context, inputs, watchdog, std::move(fabric_notes)};
    watchdog.guard([&] { body(launch); });
  });
}

void check_control_nic(const RankContext& context, const Plan& plan) {
  if (!context.control_nic.empty() && plan.uses_transport("mpi"))
    throw InputError(
        "MPI is kept on {}, so a job over mpi would measure the management network; launch "
        "without --control-nic and {}",
        context.control_nic, control_nic_variable);
}

void run_plan(Launch& launch, Plan plan, const RecordHooks& hooks) {
  RankContext& context = launch.context;
  const Communicator& world = context.world;
  rank_status.enter("setting up", std::chrono::minutes(30));
  all_or_none(world, [&] { check_control_nic(context, plan); });
  plan.notes.insert(plan.notes.begin(), launch.fabric_notes.begin(), launch.fabric_notes.end());
  const RankResources resources =
      plan.phases.empty() ? RankResources{} : allocate_resources(context, plan);
  const LaunchCounters counters = find_counters(context, launch.request.switches);
  ClockSync clock(world, context.host);
  const Conditions conditions =
      plan.phases.empty() ? Conditions{} : measure_conditions(context, plan, resources, clock);
  settle_in_host(plan, launch, conditions);
  Steering steering(context, plan, resources);

  std::optional<RecordWriter> writer;
  std::optional<Progress> progress;
  int first_phase = 0;
  all_or_none(world, [&] {
    if (!world.is_first()) return;
    const Forecast expected = forecast(plan, context.cluster, conditions);
    plan.notes.insert(plan.notes.end(), expected.findings.begin(), expected.findings.end());
    for (std::size_t arm = 0; arm < plan.arms.size(); ++arm)
      plan.arms[arm].timing.timeout =
          timeout_for(plan.arms[arm], expected.arms[arm], context.cluster);
    RecordHeader header = describe_run(context, plan, conditions, expected, launch.inputs, counters,
                                       launch.request.command);
    hooks.begin(header);
    first_phase = open_record(writer, launch.request, std::move(header), clock);
    if (!plan.phases.empty()) announce(context, plan);
    progress.emplace(plan, first_phase);
  });
  world.broadcast_value(first_phase);
  for (Arm& arm : plan.arms) world.broadcast_value(arm.timing.timeout);

  const RunContext run{context,
                       plan,
                       resources,
                       counters,
                       clock,
                       steering,
                       launch.watchdog,
                       writer ? &*writer : nullptr,
                       progress ? &*progress : nullptr};
  for (int phase = first_phase; phase < std::ssize(plan.phases); ++phase) run_phase(run, phase);
  hooks.end(writer ? &writer->header() : nullptr);
  rank_status.enter("writing the record");
  all_or_none(world, [&] {
    if (writer) writer->finish();
  });
}

ExitStatus run_scenario(const RunRequest& request, const std::function<void()>& on_recorded) {
  return run_launched(request, [&](Launch& launch) {
    const RankContext& context = launch.context;
    Plan plan;
    on_first_then_others(context.world, launch.inputs, [&] {
      plan = make_plan(request.scenario, context.cluster, launch.inputs);
    });
    if (context.control_nic.empty() && !plan.uses_transport("mpi"))
      if (auto note = find_mpi_on_fabric(context, Severity::info))
        plan.notes.push_back(std::move(*note));
    run_plan(launch, std::move(plan));
    all_or_none(context.world, [&] {
      if (context.world.is_first()) on_recorded();
    });
  });
}

}  // namespace crosstalk
