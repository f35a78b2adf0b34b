#include "analysis/compare/wirings.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "plan/forecast_findings.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view rail_only = "rail-only";
constexpr std::string_view rail_optimized = "rail-optimized";

std::string generator_of(const std::string& description) {
  return lower(trim(description.substr(0, description.find(':'))));
}

std::string numbers_of(const std::string& description) {
  return description.substr(std::min(description.find(':'), description.size()));
}

/// The first wiring that is not rail-only. For rail-only, the rail-optimized one with the same
/// numbers, or else the first such.
int baseline_of(const PlannedWiring& wiring, const std::vector<PlannedWiring>& all) {
  const bool is_rail_only = generator_of(wiring.description) == rail_only;
  const auto fitness = [&](const PlannedWiring& other) {
    const std::string generator = generator_of(other.description);
    if (!is_rail_only || generator != rail_optimized) return generator != rail_only ? 1 : 0;
    return numbers_of(other.description) == numbers_of(wiring.description) ? 3 : 2;
  };
  return static_cast<int>(std::ranges::max_element(all, {}, fitness) - all.begin());
}

void require_same_work(const PlannedWiring& one, const PlannedWiring& first) {
  for (std::size_t arm = 0; arm < one.plan.arms.size(); ++arm)
    for (std::size_t job = 0; job < one.plan.arms[arm].jobs.size(); ++job) {
      const Job& own = one.plan.arms[arm].jobs[job];
      const Job& other = first.plan.arms[arm].jobs[job];
      if (own.work() != other.work())
        throw InputError(
            "job {} has {} of {} on {}, and {} of {} on {}, so its times could not be compared; "
            "give it one count, and --set link_rate",
            own.name, counted(own.workload.ranks, "rank"), format_size(own.workload.size), one.name,
            counted(other.workload.ranks, "rank"), format_size(other.workload.size), first.name);
    }
}

double total_s(const ArmForecast& arm) {
  double total = 0;
  for (const JobForecast& job : arm.jobs) total += step_s(job).value_or(0);
  return total;
}

bool forwards(const Job& job) { return job.rails != nullptr; }

/// Forwarding inside hosts spreads a busy sender over all its host's NICs, and NCCL can do so on
/// any wiring. So that gain is not credited to the wiring that has no choice.
void forward_if_faster(PlannedWiring& wiring, ScenarioRequest request, Inputs& inputs,
                       std::vector<Finding>& findings) {
  request.sets.emplace_back("routing=rail");
  Plan plan = make_plan(request, wiring.cluster, inputs);
  Forecast hashed = forecast(plan, wiring.cluster, {});
  Forecast ideal = forecast(plan, wiring.cluster, {.routes_ideally = true});
  for (std::size_t arm = 0; arm < plan.arms.size(); ++arm) {
    const auto [best, worst] =
        std::minmax({total_s(hashed.arms[arm]) / total_s(wiring.hashed.arms[arm]),
                     total_s(ideal.arms[arm]) / total_s(wiring.ideal.arms[arm])});
    if (!(best < 0.995 && worst < 1.005)) continue;
    findings.push_back(
        {.code = codes::routing_chosen,
         .summary =
             fmt::format("On {}{}, traffic changes rails inside hosts, as with NCCL's PXN, since "
                         "that is faster there too.",
                         wiring.name, plan.arms.size() > 1 ? " with " + plan.arms[arm].name : "")});
    wiring.plan.arms[arm] = std::move(plan.arms[arm]);
    wiring.hashed.arms[arm] = std::move(hashed.arms[arm]);
    wiring.ideal.arms[arm] = std::move(ideal.arms[arm]);
  }
}

/// Those that bear on the comparison. The rest are about running the scenario.
void add_findings(std::vector<Finding>& findings, const PlannedWiring& wiring) {
  const bool spreads_evenly = std::ranges::any_of(wiring.hashed.arms, [](const ArmForecast& arm) {
    return std::ranges::any_of(arm.jobs, [](const JobForecast& job) {
      return !job.links.paths_known && job.path_model == PathModel::even;
    });
  });
  for (const auto& some :
       {doubts_about(*wiring.cluster.fabric), wiring.plan.notes, wiring.hashed.findings})
    for (Finding finding : some) {
      if (finding.code == codes::fabric_doubt || finding.code == codes::no_expected_time)
        finding.summary = fmt::format("On {}: {}", wiring.name, finding.summary);
      else if (finding.code == codes::in_host_rate_unknown ||
               finding.code == codes::forwarding_skipped ||
               (finding.code == codes::paths_unknown && spreads_evenly))
        finding.severity = Severity::warning;
      else if (finding.code != codes::training_shrunk && finding.code != codes::trace_replayed)
        continue;
      if (std::ranges::count(findings, finding.summary, &Finding::summary) == 0)
        findings.push_back(std::move(finding));
    }
}

}  // namespace

std::optional<double> step_s(const JobForecast& job) {
  if (!job.expected) return std::nullopt;
  return job.expected->together_s.value_or(job.expected->alone_s);
}

std::vector<std::string> with_baselines(const std::vector<std::string>& descriptions) {
  const auto count_of = [&](std::string_view generator) {
    return std::ranges::count(descriptions, generator, generator_of);
  };
  if (count_of(rail_only) == 1 && count_of(rail_optimized) > 0) return descriptions;
  std::vector<std::string> all;
  for (const std::string& description : descriptions) {
    const std::string twin = std::string(rail_optimized) + numbers_of(description);
    if (generator_of(description) == rail_only && std::ranges::count(descriptions, twin) == 0)
      all.push_back(twin);
    all.push_back(description);
  }
  return all;
}

WiringComparison compare_wirings(std::vector<PlannedWiring> wirings, ScenarioRequest request,
                                 const PartValues& prices, const PartValues& watts) {
  request.forwards_where_needed = true;
  WiringComparison comparison;
  Inputs inputs;
  for (PlannedWiring& wiring : wirings) {
    const std::string generator = generator_of(wiring.description);
    const bool is_only = std::ranges::count_if(wirings, [&](const PlannedWiring& other) {
                           return generator_of(other.description) == generator;
                         }) == 1;
    wiring.name =
        is_only && !numbers_of(wiring.description).empty() ? generator : wiring.description;
    wiring.baseline = baseline_of(wiring, wirings);
    located(wiring.name, [&] {
      wiring.plan = make_plan(request, wiring.cluster, inputs);
      wiring.parts = count_parts(*wiring.cluster.fabric);
      if (!prices.empty()) wiring.cost = total_of(wiring.parts, prices).total;
      if (!watts.empty()) wiring.watts = total_of(wiring.parts, watts).total;
    });
    require_same_work(wiring, wirings.front());
  }
  const bool any_forwards = std::ranges::any_of(
      wirings, [](const PlannedWiring& wiring) { return wiring.plan.any_job(forwards); });
  // Copies inside hosts are never skipped here: they are what rail-only pays.
  for (PlannedWiring& wiring : wirings) {
    wiring.hashed = forecast(wiring.plan, wiring.cluster, {});
    wiring.ideal = forecast(wiring.plan, wiring.cluster, {.routes_ideally = true});
    wiring.direct = wiring.ideal;
    if (any_forwards && !wiring.plan.any_job(forwards) &&
        !wiring.plan.any_job([](const Job& job) { return job.pattern->is_opaque(); }))
      forward_if_faster(wiring, request, inputs, comparison.findings);
    add_findings(comparison.findings, wiring);
  }
  comparison.wirings = std::move(wirings);
  return comparison;
}

}  // namespace crosstalk
