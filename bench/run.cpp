#include "bench/run.hpp"

#include <cstdio>

#include "bench/conditions.hpp"
#include "bench/describe_run.hpp"
#include "bench/mpi/launch.hpp"
#include "bench/phase_runner.hpp"
#include "bench/site_fabric.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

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
        job.carriage.transport, plan.arms.size() > 1 ? ", in the first arm" : "");
  }
  for (const Finding& note : notes_on(site, plan))
    fmt::print(stderr, "  {}\n", format_finding(note));
}

void run_on_rank(const Group& world, const RunRequest& request,
                 const std::function<void()>& on_recorded) {
  all_or_none(world, [&] {
    if (const std::string cause = launch_mismatch(world); !cause.empty())
      throw InputError("{}", cause);
  });
  Site site = survey_site(world, request.nics, request.fabric);
  Inputs inputs;
  const std::vector<Finding> fabric_notes = find_ranks_in_fabric(site, inputs);
  Plan plan;
  on_first_then_others(world, inputs,
                       [&] { plan = make_plan(request.scenario, site.cluster, inputs); });
  plan.notes.insert(plan.notes.begin(), fabric_notes.begin(), fabric_notes.end());
  const Seating seating = take_seats(site, plan);
  const SiteCounters counters = survey_counters(site, request.switches);
  const ClockSync clock(world, site.host);
  const Conditions conditions = survey_conditions(site, plan, seating, clock);

  std::optional<RecordWriter> writer;
  std::optional<Progress> progress;
  all_or_none(world, [&] {
    if (!world.is_first()) return;
    const Forecast expected = forecast(plan, site.cluster, conditions);
    plan.notes.insert(plan.notes.end(), expected.findings.begin(), expected.findings.end());
    writer.emplace(request.output,
                   describe_run(site, plan, expected, inputs, counters, request.command),
                   request.existing);
    announce(site, plan);
    progress.emplace(plan);
  });

  const RunContext run{site,
                       plan,
                       seating,
                       counters,
                       clock,
                       writer ? &*writer : nullptr,
                       progress ? &*progress : nullptr};
  for (int phase = 0; phase < std::ssize(plan.phases); ++phase) run_phase(run, phase);

  all_or_none(world, [&] {
    if (!writer) return;
    writer->finish();
    on_recorded();
  });
}

}  // namespace

ExitStatus run_scenario(const RunRequest& request, const std::function<void()>& on_recorded) {
  return run_as_rank([&](const Group& world) { run_on_rank(world, request, on_recorded); });
}

}  // namespace crosstalk
