#include <algorithm>

#include "accept/stages/stages.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {

/// A ring, an incast and an all-to-all on the healthy hosts: together where there are enough of
/// those, and otherwise in turn.
StageResult run_collectives(const StageInput& input) {
  const ClusterView& cluster = input.context.cluster;
  StageResult result;
  if (!input.has_time_for("the collectives", result)) return result;
  const std::vector<int> hosts = input.healthy_hosts();
  if (hosts.empty() || (hosts.size() == 1 && (cluster.hosts.size() > 1 || cluster.ranks() == 1))) {
    result.leave_untested(
        "the collectives, because they need a healthy fabric and two healthy hosts");
    return result;
  }
  const std::vector<std::string> patterns{"allreduce", "reduce-scatter-incast", "all-to-all"};
  const std::size_t jobs = hosts.size() >= 2 * patterns.size() ? patterns.size() : 1;
  std::vector<std::vector<int>> ranks(jobs);
  for (int rank = 0; rank < cluster.ranks(); ++rank)
    if (const auto place = std::ranges::lower_bound(hosts, cluster.host_of_rank[rank]);
        place != hosts.end() && *place == cluster.host_of_rank[rank])
      ranks[(place - hosts.begin()) % jobs].push_back(rank);

  ScenarioRequest request{
      .sets = {"trials=1", "duration=500ms", "warmup=100ms", "min_iterations=3", "in_host=auto",
               input.earlier.reach->has_separate_rails ? "routing=rail" : "routing=auto"}};
  const std::vector<std::string>& sets = input.context.settings.sets;
  request.sets.insert(request.sets.end(), sets.begin(), sets.end());
  // Without a fabric file, the lab's interfaces state a rate that is not their links'.
  const bool knows_rate = cluster.fabric || !cluster.emulated;
  for (std::size_t job = 0; job < jobs; ++job) {
    // An incast's receivers take turns, so its time grows with its ranks.
    constexpr std::size_t usual_us = 20'000;
    constexpr std::size_t incast_us = 640'000;
    const std::size_t link_us =
        job == 1 ? std::min(usual_us, incast_us / ranks[job].size()) : usual_us;
    request.jobs.push_back(fmt::format(
        "{},name={},{},ranks={}", patterns[job], jobs > 1 ? patterns[job] : "collective",
        knows_rate ? fmt::format("link_time={}us", link_us) : "size=256KiB",
        format_rank_list(ranks[job])));
  }
  if (jobs == 1) {
    request.compares = {"pattern=" + join(patterns, ",")};
    result.leave_untested(
        "the collectives together, because that needs six healthy hosts; they ran in turn");
  }
  result.has_tested = true;
  result.findings = input.prober.run_collectives(request);
  return result;
}

}  // namespace crosstalk
