#include <algorithm>
#include <bit>

#include "accept/gpu_ranks.hpp"
#include "accept/stages/stages.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "plan/library_start.hpp"

namespace crosstalk {
namespace {

/// 256 MiB, or a tenth of a second's worth on links under 25 Gb/s.
Bytes nccl_size_for(const AcceptContext& context) {
  constexpr Bytes largest = 256 * mebibyte;
  // Without a fabric file, the lab's interfaces state a rate that is not their links'.
  if (context.cluster.emulated && context.blueprint() == nullptr) return mebibyte;
  const auto rate = context.host_rate();
  if (!rate) return largest;
  return std::bit_floor(
      std::clamp(static_cast<Bytes>(rate->bytes_per_second() / 10), mebibyte, largest));
}

/// NCCL takes one rank on a GPU. A GPU that cannot be used does not keep its host's others out.
std::vector<int> ranks_for_nccl(const StageInput& input, std::vector<int> ranks) {
  const ClusterView& cluster = input.context.cluster;
  StageResult others{.findings = input.earlier.findings};
  std::erase_if(others.findings,
                [](const Finding& finding) { return finding.code == codes::gpu_unusable; });
  const std::vector<int> hosts = StageInput{input.context, others, input.prober}.healthy_hosts();
  std::erase_if(ranks, [&](int rank) {
    return !std::ranges::binary_search(hosts, cluster.host_of_rank[rank]);
  });
  return one_rank_for_each_gpu(cluster, std::move(ranks));
}

bool all_timed_out(const std::map<int, NcclFailure>& failures) {
  return std::ranges::all_of(failures, [](const auto& entry) { return entry.second.is_timeout; });
}

/// One rank's failure reaches the others as errors or as waits, so it names no host to drain.
Finding nccl_failure(const ClusterView& cluster, const std::map<int, NcclFailure>& failures,
                     int count) {
  const bool all_waited = all_timed_out(failures);
  std::map<std::string, std::vector<std::string>> ranks_with;
  for (const auto& [rank, failure] : failures)
    if (all_waited || !failure.is_timeout)
      ranks_with[failure.cause].push_back(cluster.describe(rank));
  std::vector<std::string> causes;
  causes.reserve(ranks_with.size());
  for (const auto& [cause, ranks] : ranks_with)
    causes.push_back(fmt::format("on {}: {}", some_of(ranks), cause));
  return {codes::nccl_failed,
          Severity::error,
          {},
          fmt::format("NCCL's all-reduce failed on {} of {}; {}.", failures.size(),
                      counted(count, "GPU"), some_of(causes)),
          "Run again with NCCL_DEBUG=INFO, and check NCCL_SOCKET_IFNAME and NCCL_IB_HCA.",
          {{"failed", static_cast<double>(failures.size())}, {"tested", count}}};
}

}  // namespace

/// One all-reduce by NCCL, on the usable GPUs of the healthy hosts.
StageResult test_nccl(const StageInput& input) {
  const AcceptContext& context = input.context;
  StageResult result;
  const std::vector<int> usable = ranks_with_usable_gpus(context.cluster, input.prober.try_gpus());
  if (usable.empty() || !input.has_time_for("NCCL", result)) return result;
  NcclTrial trial{ranks_for_nccl(input, usable), nccl_size_for(context),
                  library_start_limit(context.settings.sample.timing)};
  if (const auto& budget = context.settings.budget)
    trial.limit = std::min(trial.limit, *budget - input.prober.elapsed());
  const int count = static_cast<int>(trial.ranks.size());
  if (count < 2) {
    result.leave_untested("NCCL, because it needs a healthy fabric and two GPUs on healthy hosts");
    return result;
  }

  const NcclOutcome outcome = input.prober.try_nccl_allreduce(trial);
  if (!outcome.refusals.empty()) {
    const auto& [rank, cause] = *outcome.refusals.begin();
    result.leave_untested(fmt::format("NCCL, because it cannot start on {}: {}",
                                      context.cluster.describe(rank), cause));
  } else if (!outcome.failures.empty()) {
    // A healthy NCCL too may need longer than the budget had left.
    if (!all_timed_out(outcome.failures) || input.has_time_for("NCCL", result))
      result.findings.push_back(nccl_failure(context.cluster, outcome.failures, count));
  } else {
    const double bus = static_cast<double>(trial.size) / seconds(outcome.time) *
                       find_pattern("nccl:allreduce").bus_factor(count);
    result.findings.push_back(
        {.code = codes::nccl_allreduce,
         .summary =
             fmt::format("NCCL's all-reduce of {} on {} was correct, at a bus bandwidth of {}.",
                         format_size(trial.size), counted(count, "GPU"), format_bandwidth(bus)),
         .evidence = {{"busbw_GBps", bus / 1e9}, {"gpus", count}}});
  }
  return result;
}

}  // namespace crosstalk
