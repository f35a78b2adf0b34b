#include "bench/acceptance/acceptance.hpp"

#include <ctime>

#include "accept/stages/stages.hpp"
#include "bench/acceptance/mpi_cluster_prober.hpp"
#include "bench/acceptance/verdict_keeper.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/bootstrap/rank_status.hpp"
#include "core/text.hpp"
#include "record/reader.hpp"

namespace crosstalk {
namespace {

AcceptScope scope_of(const AcceptRequest& request) {
  const auto time_in = [](const char* flag, const std::string& text) {
    return text.empty() ? std::nullopt
                        : std::optional(located(flag, [&] { return parse_duration(text); }));
  };
  const auto names_in = [](const std::string& text) {
    const auto names = text.empty() ? std::vector<std::string_view>{} : split(text, ',');
    return std::vector<std::string>(names.begin(), names.end());
  };
  AcceptScope scope{.budget = time_in("--budget", request.budget),
                    .soak = time_in("--soak", request.soak),
                    .all_pairs = request.all_pairs,
                    .is_quick = request.is_quick,
                    .expects_all = lower(request.expect) == "all",
                    .only = names_in(request.only),
                    .skipped = names_in(request.skip)};
  if (!request.expect.empty() && !scope.expects_all)
    scope.expected_hosts = located("--expect", [&] { return parse_host_list(request.expect); });
  if (scope.soak && scope.budget && scope.budget <= scope.soak)
    throw InputError("--budget would cut --soak short; give a larger budget, or none");
  if (!request.switch_names.empty() && request.run.switches.command.empty())
    throw InputError("--switch-names needs --switch-counters COMMAND");
  std::ignore = choose_stages(scope);
  return scope;
}

AcceptSettings settings_of(const AcceptRequest& request, const RankContext& context) {
  AcceptSettings settings =
      read_accept_settings(context.cluster, request.run.scenario.sets, scope_of(request));
  if (!request.baseline.empty() && context.world.is_first())
    located("--baseline",
            [&] { settings.limits.take_baseline(RecordReader(request.baseline).header()); });
  if (!request.switch_names.empty() && context.world.is_first())
    settings.switch_names =
        parse_port_aliases(read_text_file(request.switch_names), request.switch_names);
  check_control_nic(context.cluster, {.arms = {settings.sample}});
  return settings;
}

Verdict lead_stages(const Launch& launch, const AcceptSettings& settings, MpiClusterProber& prober,
                    VerdictKeeper& keeper) {
  std::string said;
  const auto before = [&](std::string_view activity, const std::function<Verdict()>& found) {
    Verdict so_far = found();
    if (!so_far.passed() && std::exchange(said, so_far.sentence()) != so_far.sentence())
      fmt::print(stderr, "crosstalk: so far, {}\n", printable(said));
    prober.keep_progress(keeper.save(std::move(so_far), activity, launch, !prober.holds_record()));
    rank_status.enter(std::string(activity));
    fmt::print(stderr, "crosstalk: [{:.0f} s] {}\n", seconds(prober.elapsed()), activity);
  };
  Verdict verdict = run_stages(AcceptContext(launch.context.cluster, settings), prober, before);
  verdict.time_s = std::time(nullptr);
  std::ignore = keeper.save(verdict, "writing its record", launch, false);
  return verdict;
}

/// Whether it passed, on rank 0.
bool accept_cluster(const Launch& launch, const AcceptSettings& settings, VerdictKeeper& keeper) {
  const Communicator& world = launch.context.world;
  const Timing& timing = settings.sample.timing;
  rank_status.set_timeouts(timing.timeout, 2 * timing.timeout);
  rank_status.enter("probing for rank 0");
  std::optional<Watchdog::LastWords> last_words;
  last_words.emplace(launch.watchdog, [&](const std::string& cause, const std::vector<int>& ranks) {
    keeper.cut_short(launch, cause, ranks);
  });
  LeaderCalls calls(world);
  MpiClusterProber prober(calls, launch, settings.sample);
  if (world.is_first()) keeper.begin(prober.header_without_phases());
  try {
    Verdict verdict;
    calls.run([&] { verdict = lead_stages(launch, settings, prober, keeper); });
    const bool has_record = prober.finish_record(verdict);
    all_or_none(world, [&] {
      if (world.is_first()) keeper.finish(verdict, launch, !has_record);
    });
    return verdict.passed();
  } catch (const RunError& failure) {
    // The watchdog finds its root, and needs the last words until it has.
    Watchdog::await_end(failure);
    throw;
  } catch (...) {
    last_words.reset();  // the other ranks are leaving too, and have not died
    if (world.is_first()) keeper.cut_short(launch, "it met the error that it printed", {});
    throw;
  }
}

}  // namespace

ExitStatus run_acceptance(const AcceptRequest& request, VerdictFiles& files) {
  VerdictKeeper keeper(request.run, files);
  try {
    if (is_first_of_launch()) keeper.claim();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is said once the ranks have met
  }
  bool has_failed = false;
  const auto traffic = [&] {
    std::vector<std::string> sets = request.run.scenario.sets;
    Limits().take_from(sets);
    return sample_scenario(sets);
  };
  RunRequest run = request.run;
  run.before_leaving = [&](ExitStatus ending) {
    if (ending == ExitStatus::bad_input) keeper.withdraw();
  };
  const ExitStatus status = run_launched(run, traffic, [&](const Launch& launch) {
    const RankContext& context = launch.context;
    AcceptSettings settings;
    all_or_none(context.world, [&] {
      if (context.world.is_first()) {
        keeper.claim();
        if (!context.cluster.fabric) files.check_traced_fabric();
      }
      settings = settings_of(request, context);
    });
    // No rank leaves while another would still take that for its death.
    has_failed = context.world.max(accept_cluster(launch, settings, keeper) ? 0 : 1) > 0;
  });
  return status == ExitStatus::fine && has_failed ? ExitStatus::finding : status;
}

}  // namespace crosstalk
