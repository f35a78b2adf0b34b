#include "accept/gpu_ranks.hpp"

#include <algorithm>
#include <tuple>

#include "core/checkup.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// A host, and an address on it.
using GpuPlace = std::pair<int, std::string>;

GpuPlace gpu_place_of(const ClusterView& cluster, int rank) {
  return {cluster.host_of_rank[rank], cluster.rank_rows[rank].gpu.value_or("")};
}

}  // namespace

std::vector<int> ranks_with_usable_gpus(const ClusterView& cluster,
                                        const std::vector<GpuStatus>& gpus) {
  std::set<GpuPlace> faulty;
  for (int rank = 0; rank < cluster.ranks(); ++rank)
    if (!gpus[rank].fault.empty()) faulty.insert(gpu_place_of(cluster, rank));
  std::vector<int> ranks;
  for (int rank = 0; rank < cluster.ranks(); ++rank)
    if (gpus[rank].visible > 0 && !faulty.contains(gpu_place_of(cluster, rank)))
      ranks.push_back(rank);
  return ranks;
}

std::vector<int> one_rank_for_each_gpu(const ClusterView& cluster, std::vector<int> ranks) {
  std::set<GpuPlace> taken;
  std::vector<int> firsts;
  std::ranges::sort(ranks);
  for (const int rank : ranks)
    if (taken.insert(gpu_place_of(cluster, rank)).second) firsts.push_back(rank);
  return firsts;
}

std::vector<Finding> gpu_findings(const ClusterView& cluster, const std::vector<GpuStatus>& gpus) {
  std::map<std::tuple<bool, std::string, std::string>, std::set<int>> hosts_with;
  for (int rank = 0; rank < cluster.ranks(); ++rank)
    if (const GpuStatus& gpu = gpus[rank]; !gpu.fault.empty()) {
      const auto [host, address] = gpu_place_of(cluster, rank);
      hosts_with[{gpu.is_fault_of_build, gpu.is_fault_of_build ? "" : address, gpu.fault}].insert(
          host);
    }
  std::vector<Finding> findings;
  for (const auto& [fault, hosts] : hosts_with) {
    const auto& [is_of_build, address, cause] = fault;
    std::vector<Subject> subjects;
    for (const int host : hosts) subjects.push_back(Subject::of_host(cluster.hosts[host]));
    const std::string where = some_of(names_of(subjects));
    // Hosts that only need another build of this program are not to be drained.
    if (is_of_build)
      findings.push_back({codes::nccl_failed,
                          Severity::error,
                          {},
                          fmt::format("{}: NCCL and GPU memory cannot be tested, because this "
                                      "program's kernels do not load: {}.",
                                      where, cause)});
    else
      findings.push_back({codes::gpu_unusable, Severity::error, std::move(subjects),
                          fmt::format("{}: {} cannot be used: {}.", where,
                                      address.empty() ? "the GPUs" : "GPU " + address, cause)});
  }
  return findings;
}

std::vector<std::string> gpus_not_tried(const ClusterView& cluster,
                                        const std::vector<GpuStatus>& gpus) {
  std::vector<std::set<std::string>> taken(cluster.hosts.size());
  std::vector<int> visible(cluster.hosts.size());
  std::vector<bool> is_faulty(cluster.hosts.size());
  for (int rank = 0; rank < cluster.ranks(); ++rank) {
    const auto [host, address] = gpu_place_of(cluster, rank);
    if (gpus[rank].visible > 0) taken[host].insert(address);
    visible[host] = std::max(visible[host], gpus[rank].visible);
    if (!gpus[rank].fault.empty()) is_faulty[host] = true;
  }
  std::vector<std::string> without;
  std::vector<std::string> with_spare;
  std::vector<std::string> faulty;
  for (std::size_t host = 0; host < taken.size(); ++host) {
    if (is_faulty[host])
      faulty.push_back(cluster.hosts[host]);
    else if (visible[host] == 0)
      without.push_back(cluster.hosts[host]);
    if (std::ssize(taken[host]) < visible[host]) with_spare.push_back(cluster.hosts[host]);
  }
  if (without.size() == taken.size()) return {"GPU memory and NCCL, because no rank sees a GPU"};
  std::vector<std::string> untested;
  const auto add = [&](const std::vector<std::string>& hosts, std::string_view what,
                       std::string_view why) {
    if (!hosts.empty())
      untested.push_back(fmt::format("{} on {}, because {}", what, some_of(hosts), why));
  };
  add(without, "GPU memory and NCCL", "no rank there sees a GPU");
  add(faulty, "GPU memory and NCCL for some GPUs", "those cannot be used");
  add(with_spare, "some GPUs", "there are fewer ranks than GPUs");
  return untested;
}

}  // namespace crosstalk
