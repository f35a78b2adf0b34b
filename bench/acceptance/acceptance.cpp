#include "bench/acceptance/acceptance.hpp"

#include "accept/stages/stages.hpp"
#include "bench/acceptance/mpi_cluster_prober.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/bootstrap/rank_status.hpp"
#include "core/text.hpp"
#include "record/reader.hpp"

namespace crosstalk {
namespace {

AcceptSettings settings_of(const AcceptRequest& request, const RankContext& context) {
  AcceptSettings settings = read_accept_settings(context.cluster, request.run.scenario.sets);
  settings.all_pairs = request.all_pairs;
  if (!request.budget.empty())
    settings.budget = located("--budget", [&] { return parse_duration(request.budget); });
  if (!request.baseline.empty() && context.world.is_first())
    located("--baseline",
            [&] { settings.limits.take_baseline(RecordReader(request.baseline).header()); });
  check_control_nic(context.cluster, {.arms = {settings.sample}});
  return settings;
}

Verdict lead_stages(const AcceptContext& context, MpiClusterProber& prober) {
  std::string said;
  return run_stages(context, prober, [&](std::string_view activity, const Verdict& so_far) {
    // Should a later stage hang, this much is not lost.
    if (!so_far.passed() && std::exchange(said, so_far.sentence()) != so_far.sentence())
      fmt::print(stderr, "crosstalk: so far, {}\n", printable(said));
    prober.keep_progress(so_far);
    rank_status.enter(std::string(activity));
    fmt::print(stderr, "crosstalk: [{:.0f} s] {}\n", seconds(prober.elapsed()), activity);
  });
}

/// Whole on rank 0.
Verdict accept_cluster(const Launch& launch, const AcceptSettings& settings) {
  const Timing& timing = settings.sample.timing;
  rank_status.set_timeouts(timing.timeout, 2 * timing.timeout);
  rank_status.enter("probing for rank 0");
  LeaderCalls calls(launch.context.world);
  MpiClusterProber prober(calls, launch, settings.sample);
  Verdict verdict;
  calls.run(
      [&] { verdict = lead_stages(AcceptContext(launch.context.cluster, settings), prober); });
  prober.finish_record(verdict);
  return verdict;
}

}  // namespace

ExitStatus run_acceptance(const AcceptRequest& request, const AcceptOutputs& outputs) {
  bool has_failed = false;
  const auto traffic = [&] {
    std::vector<std::string> sets = request.run.scenario.sets;
    Limits().take_from(sets);
    return sample_scenario(sets);
  };
  const ExitStatus status = run_launched(request.run, traffic, [&](const Launch& launch) {
    const RankContext& context = launch.context;
    const Fabric* blueprint = context.cluster.fabric.get();
    AcceptSettings settings;
    all_or_none(context.world, [&] {
      if (context.world.is_first()) {
        check_output_path(request.run.output, request.run.existing);
        outputs.check(blueprint != nullptr);
      }
      settings = settings_of(request, context);
    });
    const Verdict verdict = accept_cluster(launch, settings);
    all_or_none(context.world, [&] {
      if (context.world.is_first()) outputs.write(verdict, blueprint);
    });
    has_failed = !verdict.passed();
    context.world.broadcast(has_failed);
  });
  return status == ExitStatus::fine && has_failed ? ExitStatus::finding : status;
}

}  // namespace crosstalk
