#include "bench/host/rdma_rules.hpp"

#include <algorithm>

#include "bench/host/machine.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

TrafficClasses lossless_classes(const DcbState& dcb) {
  // Nearly every RoCE guide puts data on priority 3 with DSCP 26.
  constexpr int usual_dscp = 26;
  constexpr int ecn_capable = 2;
  for (const int priority : {3, 0, 1, 2, 4, 5, 6, 7}) {
    if (!dcb.has_pfc(priority)) continue;
    std::vector<int> codes{priority == 3 ? usual_dscp : 8 * priority};
    for (const auto& entry : dcb.priority_of_dscp) codes.push_back(entry.first);
    for (const int dscp : codes)
      if (priority_of(dcb, 4 * dscp, priority) == priority)
        return {4 * dscp + ecn_capable, priority,
                fmt::format("the port's PFC on priority {}", priority)};
  }
  return {};
}

}  // namespace

int ack_timeout_exponent(Duration timeout) {
  constexpr int least = 14;
  int exponent = 20;
  while (exponent > least && Duration(4096LL << exponent) * (rdma_retries + 1) > timeout)
    --exponent;
  return exponent;
}

TrafficClasses default_classes(const LibrarySettings& settings,
                               const std::optional<DcbState>& dcb) {
  TrafficClasses classes{settings.number("NCCL_IB_TC", 255), settings.number("NCCL_IB_SL", 15),
                         "NCCL_IB_TC and NCCL_IB_SL"};
  // Mixing the two sources would give a pair that NCCL itself does not use.
  if (classes.traffic_class || classes.service_level) return classes;
  return dcb ? lossless_classes(*dcb) : TrafficClasses{};
}

int priority_of(const DcbState& dcb, int traffic_class, int service_level) {
  if (dcb.priority_of_dscp.empty()) return service_level % 8;
  const auto found = dcb.priority_of_dscp.find(traffic_class / 4);
  return found != dcb.priority_of_dscp.end() ? found->second : 0;
}

std::string lossless_priorities(const DcbState& dcb) {
  std::vector<std::string> priorities;
  for (int priority = 0; priority < 8; ++priority)
    if (dcb.has_pfc(priority)) priorities.push_back(std::to_string(priority));
  return priorities.empty() ? "none" : join(priorities, ",");
}

const RdmaPort& require_rdma_port(std::string_view transport, const std::optional<RdmaPort>& port,
                                  const std::vector<RdmaPort>& all_ports) {
  if (port) return *port;
  if (all_ports.empty())
    throw InputError(
        "{} needs an RDMA device, and this host has none; load the NIC's RDMA driver (`rdma link` "
        "should list it), or use --set transport=tcp",
        transport);
  std::vector<std::string> states;
  states.reserve(all_ports.size());
  for (const RdmaPort& each : all_ports) states.push_back(each.name() + " is " + each.state);
  throw InputError(
      "{} needs an active RDMA port, and this rank has none ({}); bring one up or name it with "
      "--nic, "
      "or use --set transport=tcp",
      transport, join(states));
}

std::string locked_memory_advice() {
  const auto limit = locked_memory_limit();
  if (!limit) return "";
  return fmt::format(
      "; locked memory is capped at {}: set `ulimit -l unlimited` on every host (with Slurm, also "
      "srun --propagate=NONE), or use a smaller size",
      format_size(*limit));
}

void require_lockable(Bytes size) {
  constexpr Bytes least_for_queues = 128 * kibibyte;
  if (const auto limit = locked_memory_limit(); limit && *limit < size + least_for_queues)
    throw InputError("the NIC needs {} of locked memory{}", format_size(size + least_for_queues),
                     locked_memory_advice());
}

}  // namespace crosstalk
