#pragma once

#include <array>
#include <functional>
#include <set>
#include <string_view>

#include "accept/stage.hpp"

namespace crosstalk {

Stage find_missing_parts, audit_blueprint, check_hosts, find_slow_hosts, test_reach, test_bonds,
    check_wiring, assume_wiring, check_paths, test_bandwidth, fill_uplink_groups, test_incast,
    test_gpu_memory, test_nccl, run_collectives, check_error_counters;

struct NamedStage {
  std::string_view name;
  std::string_view activity;
  Stage* run;
  // Names of earlier stages, separated by spaces. --only brings in both kinds.
  std::string_view needs;
  std::string_view uses;
  bool is_quick = false;
  Stage* if_skipped = nullptr;
};

inline constexpr auto accept_stages = std::to_array<NamedStage>({
    {"audit", "auditing the fabric file", audit_blueprint},
    {"hosts", "checking the hosts", check_hosts, "", "", true},
    {"host-speed", "timing the hosts' memory", find_slow_hosts},
    {"reach", "pinging every NIC", test_reach, "hosts", "", true},
    {"bonds", "loading each cable of a bond, where there are bonds", test_bonds, "reach", "", true},
    {"wiring", "tracing paths", check_wiring, "reach", "", false, assume_wiring},
    {"paths", "checking that flows keep to their paths", check_paths, "reach", "wiring"},
    {"bandwidth", "loading every link", test_bandwidth, "reach", "host-speed bonds wiring paths",
     true},
    {"uplinks", "filling each leaf's uplinks, where paths are not known", fill_uplink_groups,
     "bandwidth"},
    {"incast", "testing incast, where the fabric is lossless", test_incast, "reach", "bandwidth"},
    {"gpu", "testing GPU memory, where there are GPUs", test_gpu_memory, "reach", "bandwidth",
     true},
    {"nccl", "testing NCCL, where there are GPUs", test_nccl, "hosts"},
    {"collectives", "running collectives", run_collectives, "reach"},
    {"counters", "reading the error counters", check_error_counters, "", "", true},
});

/// The names of the stages to run. Refuses an unknown one, and to skip one that another needs.
std::set<std::string_view> choose_stages(const AcceptScope& scope);

/// `so_far` takes a while on a large fabric.
using BeforeStage =
    std::function<void(std::string_view activity, const std::function<Verdict()>& so_far)>;

/// All of `accept`. It never drains or repairs anything.
Verdict run_stages(const AcceptContext& context, ClusterProber& prober, const BeforeStage& before);

}  // namespace crosstalk
