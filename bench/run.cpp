#include "bench/run.hpp"

#include <cstdio>

#include "bench/describe_run.hpp"
#include "bench/mpi/launch.hpp"
#include "bench/phase_runner.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "placement/generators.hpp"

namespace crosstalk {
namespace {

void broadcast_inputs(const Group& world, Inputs& inputs) {
  std::size_t count = inputs.files().size();
  world.broadcast_value(count);
  const Inputs::Files files = inputs.files();
  for (auto file = files.begin(); count > 0; --count) {
    std::pair<std::string, std::string> entry;
    if (world.is_first()) entry = *file++;
    world.broadcast(entry.first);
    world.broadcast(entry.second);
    inputs.keep(entry.first, std::move(entry.second));
  }
}

/// Only rank 0 reads files. The others plan from its copies.
Plan plan_everywhere(const Site& site, const ScenarioRequest& request, Inputs& inputs) {
  Plan plan;
  const auto plan_on = [&](bool is_first) {
    all_or_none(site.world, [&] {
      if (site.world.is_first() == is_first) plan = make_plan(request, site.cluster, inputs);
    });
  };
  plan_on(true);
  broadcast_inputs(site.world, inputs);
  plan_on(false);
  return plan;
}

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
  all_or_none(world, [&] {
    if (!site.fabric.empty())
      site.cluster.link_rate = generate_fabric(site.fabric).slowest_host_link();
  });
  Inputs inputs;
  const Plan plan = plan_everywhere(site, request.scenario, inputs);
  const Seating seating = take_seats(site, plan);
  const SiteCounters counters = survey_counters(site, request.switches);

  std::optional<RecordWriter> writer;
  std::optional<Progress> progress;
  all_or_none(world, [&] {
    if (!world.is_first()) return;
    writer.emplace(request.output, describe_run(site, plan, inputs, counters, request.command),
                   request.existing);
    announce(site, plan);
    progress.emplace(plan);
  });

  const ClockSync clock(world, site.host);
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
