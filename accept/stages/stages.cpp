#include "accept/stages/stages.hpp"

#include <ranges>

#include "accept/ledger.hpp"
#include "accept/soak_tally.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::set<std::string_view> stages_named(const std::vector<std::string>& names,
                                        std::string_view flag) {
  std::set<std::string_view> stages;
  for (const std::string& name : names)
    stages.insert(located(flag, [&] { return find_named(accept_stages, "stage", name).name; }));
  return stages;
}

Finding nothing_tested(std::string_view what) {
  return {codes::untested,
          Severity::error,
          {},
          fmt::format("{} had nothing to test.", what),
          "The lines on what was not tested say why."};
}

/// Each chosen stage once.
Verdict run_pass(const AcceptContext& context, ClusterProber& prober, const BeforeStage& before) {
  const AcceptSettings& settings = context.settings;
  const auto chosen = choose_stages(settings);
  const auto asked = stages_named(settings.only, "--only");
  StageResult all;
  all.add(find_missing_parts({context, all, prober}));
  const auto so_far = [&] {
    Verdict verdict = verdict_of(context, all);
    verdict.seconds = seconds(prober.elapsed());
    return verdict;
  };
  std::vector<std::string> left_out;
  for (const NamedStage& stage : accept_stages) {
    if (!chosen.contains(stage.name)) {
      left_out.emplace_back(stage.name);
      if (stage.if_skipped != nullptr && chosen.contains("bandwidth"))
        all.add(stage.if_skipped({context, all, prober}));
      continue;
    }
    before(stage.activity, so_far);
    StageResult result = stage.run({context, all, prober});
    if (asked.contains(stage.name) && !result.has_tested && result.pairs.empty() &&
        result.out_of_time.empty())
      result.findings.push_back(nothing_tested(fmt::format("The stage `{}`", stage.name)));
    all.add(std::move(result));
  }
  if (!left_out.empty())
    all.leave_untested(fmt::format("the stages {}, because they were left out", join(left_out)));
  if (const auto& hosts = context.cluster.hosts; hosts.size() == 1 && !all.bandwidth)
    all.findings.push_back({codes::one_host,
                            Severity::warning,
                            {Subject::of_host(hosts.front())},
                            "All ranks are on one host, so no fabric was tested.",
                            "Launch on several hosts, one rank on each NIC."});
  if (settings.is_quick && chosen.contains("bandwidth") && !all.bandwidth &&
      !has_error(all.findings) && all.out_of_time.empty())
    all.findings.push_back(nothing_tested("--quick needs two NICs that reach each other, and"));
  return so_far();
}

}  // namespace

std::set<std::string_view> choose_stages(const AcceptScope& scope) {
  const auto skipped = stages_named(scope.skipped, "--skip");
  std::set<std::string_view> chosen = stages_named(scope.only, "--only");
  for (const NamedStage& stage : accept_stages | std::views::reverse) {
    if (scope.only.empty() && (stage.is_quick || !scope.is_quick)) chosen.insert(stage.name);
    if (skipped.contains(stage.name)) chosen.erase(stage.name);
    if (!chosen.contains(stage.name)) continue;
    for (const std::string_view needed : words(stage.needs)) {
      // That stage only adds to this one's findings.
      if (skipped.contains(needed) && needed == "bandwidth" && scope.only.empty())
        chosen.erase(stage.name);
      else if (skipped.contains(needed))
        throw InputError("--skip: the stage {} needs {}; skip both, or neither", stage.name,
                         needed);
      chosen.insert(needed);
    }
    if (!scope.is_quick && !scope.only.empty())
      for (const std::string_view used : words(stage.uses)) chosen.insert(used);
  }
  if (chosen.empty()) throw InputError("--only and --skip leave no stage to run");
  return chosen;
}

Verdict run_stages(const AcceptContext& context, ClusterProber& prober, const BeforeStage& before) {
  const auto& soak = context.settings.soak;
  if (!soak) return run_pass(context, prober, before);
  SoakTally tally;
  for (;;) {
    Verdict last = run_pass(context, prober, [&](std::string_view activity, const auto& so_far) {
      before(fmt::format("{}, in pass {}", activity, tally.passes() + 1),
             [&] { return tally.with(so_far()); });
    });
    if (prober.elapsed() >= *soak || !last.is_complete()) return tally.with(std::move(last));
    tally.add(last);
  }
}

}  // namespace crosstalk
