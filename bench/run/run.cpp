#include "bench/run/run.hpp"

#include <cstdio>

#include "bench/bootstrap/control_network.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/bootstrap/pulse.hpp"
#include "bench/run/conditions.hpp"
#include "bench/run/describe_run.hpp"
#include "bench/run/phase_runner.hpp"
#include "bench/run/resume.hpp"
#include "bench/run/run_plan.hpp"
#include "bench/setup/site_fabric.hpp"
#include "core/environment.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "plan/in_host.hpp"

namespace crosstalk {
namespace {

void announce(const Site& site, const Plan& plan) {
  constexpr std::size_t longest_list = 60;
  fmt::print(stderr, "crosstalk: {} on {}; {} of {}, {} in all\n",
             counted(site.world.size(), "rank"),
             counted(std::ssize(site.cluster.hosts), site.emulated ? "emulated host" : "host"),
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
  for (const Finding& note : notes_on(site, plan))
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
  const Site& site = launch.site;
  std::vector<int> rows;
  all_or_none(site.world, [&] {
    if (!site.world.is_first()) return;
    rows = launch.request.resumes ? skipping_jobs(RecordReader(launch.request.output))
                                  : jobs_to_skip(plan, site.cluster, conditions);
  });
  site.world.broadcast_values(rows);
  skip_in_host(plan, site.cluster, rows);
}

}  // namespace

ExitStatus run_launched(const RunRequest& request, const std::function<void(Launch&)>& body) {
  const std::string control_nic = confine_mpi(request.control_nic, mentions_mpi(request.scenario));
  return run_as_rank([&](const Group& world) {
    all_or_none(world, [&] {
      if (const std::string cause = launch_mismatch(world); !cause.empty())
        throw InputError("{}", cause);
    });
    Site site = survey_site(world, request.nics, request.fabric);
    site.control_nic = control_nic;
    Inputs inputs;
    std::vector<Finding> fabric_notes = find_ranks_in_fabric(site, inputs);
    Watchdog watchdog(site, request.output.string() + ".hang.txt");
    Launch launch{request, site, inputs, watchdog, std::move(fabric_notes)};
    watchdog.guard([&] { body(launch); });
  });
}

void check_control_nic(const Site& site, const Plan& plan) {
  if (!site.control_nic.empty() && plan.uses_transport("mpi"))
    throw InputError(
        "MPI is kept on {}, so a job over mpi would measure the management network; launch "
        "without --control-nic and {}",
        site.control_nic, control_nic_variable);
}

void run_plan(Launch& launch, Plan plan, const RecordHooks& hooks) {
  Site& site = launch.site;
  const Group& world = site.world;
  pulse.enter("setting up", std::chrono::minutes(30));
  all_or_none(world, [&] { check_control_nic(site, plan); });
  plan.notes.insert(plan.notes.begin(), launch.fabric_notes.begin(), launch.fabric_notes.end());
  const Seating seating = plan.phases.empty() ? Seating{} : take_seats(site, plan);
  const SiteCounters counters = survey_counters(site, launch.request.switches);
  ClockSync clock(world, site.host);
  const Conditions conditions =
      plan.phases.empty() ? Conditions{} : survey_conditions(site, plan, seating, clock);
  settle_in_host(plan, launch, conditions);
  Steering steering(site, plan, seating);

  std::optional<RecordWriter> writer;
  std::optional<Progress> progress;
  int first_phase = 0;
  all_or_none(world, [&] {
    if (!world.is_first()) return;
    const Forecast expected = forecast(plan, site.cluster, conditions);
    plan.notes.insert(plan.notes.end(), expected.findings.begin(), expected.findings.end());
    for (std::size_t arm = 0; arm < plan.arms.size(); ++arm)
      plan.arms[arm].timing.timeout = timeout_for(plan.arms[arm], expected.arms[arm], site.cluster);
    RecordHeader header = describe_run(site, plan, conditions, expected, launch.inputs, counters,
                                       launch.request.command);
    hooks.begin(header);
    first_phase = open_record(writer, launch.request, std::move(header), clock);
    if (!plan.phases.empty()) announce(site, plan);
    progress.emplace(plan, first_phase);
  });
  world.broadcast_value(first_phase);
  for (Arm& arm : plan.arms) world.broadcast_value(arm.timing.timeout);

  const RunContext run{site,
                       plan,
                       seating,
                       counters,
                       clock,
                       steering,
                       launch.watchdog,
                       writer ? &*writer : nullptr,
                       progress ? &*progress : nullptr};
  for (int phase = first_phase; phase < std::ssize(plan.phases); ++phase) run_phase(run, phase);
  hooks.end(writer ? &writer->header() : nullptr);
  pulse.enter("writing the record");
  all_or_none(world, [&] {
    if (writer) writer->finish();
  });
}

ExitStatus run_scenario(const RunRequest& request, const std::function<void()>& on_recorded) {
  return run_launched(request, [&](Launch& launch) {
    const Site& site = launch.site;
    Plan plan;
    on_first_then_others(site.world, launch.inputs,
                         [&] { plan = make_plan(request.scenario, site.cluster, launch.inputs); });
    if (site.control_nic.empty() && !plan.uses_transport("mpi"))
      if (auto note = find_mpi_on_fabric(site, Severity::info))
        plan.notes.push_back(std::move(*note));
    run_plan(launch, std::move(plan));
    all_or_none(site.world, [&] {
      if (site.world.is_first()) on_recorded();
    });
  });
}

}  // namespace crosstalk
