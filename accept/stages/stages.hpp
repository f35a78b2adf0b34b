#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "accept/stage.hpp"

namespace crosstalk {

// Each is in a file of its own.
Stage check_hosts, find_slow_hosts, test_reach, test_bonds, check_wiring, test_bandwidth,
    test_gpu_memory, test_nccl, run_collectives, check_error_counters;

struct NamedStage {
  std::string_view activity;
  Stage* run;
};

inline constexpr auto accept_stages = std::to_array<NamedStage>({
    {"checking the hosts", check_hosts},
    {"timing the hosts' memory", find_slow_hosts},
    {"pinging every NIC", test_reach},
    {"loading each cable of a bond, where there are bonds", test_bonds},
    {"tracing paths", check_wiring},
    {"loading every link", test_bandwidth},
    {"testing GPU memory, where there are GPUs", test_gpu_memory},
    {"testing NCCL, where there are GPUs", test_nccl},
    {"running collectives", run_collectives},
    {"reading the error counters", check_error_counters},
});

using BeforeStage = std::function<void(std::string_view activity, const Verdict& so_far)>;

/// All of `accept`. It never drains or repairs anything.
Verdict run_stages(const AcceptContext& context, ClusterProber& prober, const BeforeStage& before);

}  // namespace crosstalk
