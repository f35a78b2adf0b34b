#pragma once

#include <vector>

#include "accept/cluster_prober.hpp"
#include "probing/cluster_view.hpp"

namespace crosstalk {

/// The ranks whose GPUs work. Where several share a GPU, what one of them found holds for all.
std::vector<int> ranks_with_usable_gpus(const ClusterView& cluster,
                                        const std::vector<GpuStatus>& gpus);

/// The first of `ranks` on each GPU.
std::vector<int> one_rank_for_each_gpu(const ClusterView& cluster, std::vector<int> ranks);

/// One for each GPU address and cause, which names all the hosts that have it.
std::vector<Finding> gpu_findings(const ClusterView& cluster, const std::vector<GpuStatus>& gpus);

/// Each "what, because why".
std::vector<std::string> gpus_not_tried(const ClusterView& cluster,
                                        const std::vector<GpuStatus>& gpus);

}  // namespace crosstalk
