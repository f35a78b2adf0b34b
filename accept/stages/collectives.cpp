#include "accept/stages/collectives.hpp"

#include "bench/acceptance/probe_job.hpp"
#include "bench/bootstrap/clock_sync.hpp"
#include "bench/run/job_phase.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {

ScenarioRequest collectives_on(const RankContext& context, const std::vector<int>& hosts,
                               bool has_separate_rails, const std::vector<std::string>& sets,
                               Verdict& verdict) {
  const std::vector<std::string> patterns{"allreduce", "reduce-scatter-incast", "all-to-all"};
  const std::size_t jobs = hosts.size() >= 2 * patterns.size() ? patterns.size() : 1;
  std::vector<std::vector<int>> ranks(jobs);
  for (int rank = 0; rank < context.world.size(); ++rank)
    if (const auto place = std::ranges::lower_bound(hosts, context.cluster.host_of_rank[rank]);
        place != hosts.end() && *place == context.cluster.host_of_rank[rank])
      ranks[(place - hosts.begin()) % jobs].push_back(rank);

  ScenarioRequest request{.sets = {"trials=1", "duration=500ms", "warmup=100ms", "min_iterations=3",
                                   "in_host=auto",
                                   has_separate_rails ? "routing=rail" : "routing=auto"}};
  request.sets.insert(request.sets.end(), sets.begin(), sets.end());
  // Without a blueprint, the lab's interfaces state a rate that is not their links'.
  const std::string size =
      context.cluster.fabric || !context.emulated ? "link_time=20ms" : "size=256KiB";
  for (std::size_t job = 0; job < jobs; ++job)
    request.jobs.push_back(fmt::format("{},name={},{},ranks={}", patterns[job],
                                       jobs > 1 ? patterns[job] : "collective", size,
                                       format_rank_list(ranks[job])));
  if (jobs > 1) return request;
  request.compares = {"pattern=" + join(patterns, ",")};
  verdict.untested.emplace_back(
      "the collectives together, because that takes six sound hosts; they ran in turn");
  return request;
}

void test_nccl(const RankContext& context, bool takes_part, Verdict& verdict) {
  constexpr Bytes size = 256 * mebibyte;
  const ProbeJob own(context,
                     {.name = "nccl",
                      .pattern = &find_pattern("nccl:allreduce"),
                      .workload = {.size = size},
                      .reduce = true,
                      .transport = {.name = "nccl", .memory = Memory::cuda}},
                     takes_part, 2 * size);
  const Job& job = own.job();
  if (context.world.max(own.refusal().empty() ? 0 : 1) != 0 || job.ranks.size() < 2) {
    verdict.untested.push_back("NCCL, because it cannot start on every sound host" +
                               (own.refusal().empty() ? "" : ": " + own.refusal()));
    return;
  }
  const ClockReading clock = ClockSync(context.world, context.host).read();
  std::optional<Duration> time;
  if (own.is_member()) {
    const Timing timing;
    own.membership().transport->introduce({context,
                                           *own.membership().members,
                                           job,
                                           *own.membership().arena,
                                           {},
                                           Seed(),
                                           timing.timeout});
    time = time_briefly(context, job, timing, own.membership(), clock);
  }
  const double slowest = seconds(Duration(context.world.max(time.value_or(Duration(1)).count())));
  const double bus =
      static_cast<double>(size) / slowest * job.pattern->bus_factor(job.workload.ranks);
  verdict.findings.push_back(
      {.code = codes::nccl_allreduce,
       .summary = fmt::format(
           "NCCL's all-reduce of {} on {} was correct, at a bus bandwidth of {}.",
           format_size(size), counted(job.workload.ranks, "GPU"), format_bandwidth(bus)),
       .evidence = {{"busbw_GBps", bus / 1e9}}});
}

}  // namespace crosstalk
