#include <algorithm>

#include "accept/stages/stages.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

/// One all-reduce by NCCL, on the GPUs of the healthy hosts.
StageResult test_nccl(const StageInput& input) {
  constexpr Bytes size = 256 * mebibyte;
  const ClusterView& cluster = input.context.cluster;
  StageResult result;
  if (!input.context.tests_gpus() || !input.has_time_for("NCCL", result)) return result;
  const std::vector<int> hosts = input.healthy_hosts();
  std::vector<int> ranks;
  for (int rank = 0; rank < cluster.ranks(); ++rank)
    if (std::ranges::binary_search(hosts, cluster.host_of_rank[rank])) ranks.push_back(rank);
  const int count = static_cast<int>(ranks.size());
  const auto time =
      count < 2
          ? Reading<Duration>::failed("it needs a healthy fabric and two GPUs on healthy hosts")
          : input.prober.time_nccl_allreduce(ranks, size);
  if (!time.value) {
    result.leave_untested("NCCL, because " + time.error);
    return result;
  }
  const double bus = static_cast<double>(size) / seconds(*time.value) *
                     find_pattern("nccl:allreduce").bus_factor(count);
  result.findings.push_back(
      {.code = codes::nccl_allreduce,
       .summary =
           fmt::format("NCCL's all-reduce of {} on {} was correct, at a bus bandwidth of {}.",
                       format_size(size), counted(count, "GPU"), format_bandwidth(bus)),
       .evidence = {{"busbw_GBps", bus / 1e9}}});
  return result;
}

}  // namespace crosstalk
