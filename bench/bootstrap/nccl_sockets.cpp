#include "bench/bootstrap/nccl_sockets.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr const char* nccl_interfaces_variable = "NCCL_SOCKET_IFNAME";

std::string value_in(const LibrarySettings& settings, const std::string& name) {
  const auto found = settings.values.find(name);
  return found == settings.values.end() ? "" : found->second;
}

/// In NCCL's form for whole names. Without an address they still keep it off the other networks.
std::string exact_names(const std::vector<Nic>& nics) {
  std::vector<std::string> names;
  for (const Nic& nic : nics)
    if (!nic.name.empty()) names.push_back(nic.name);
  return names.empty() ? "" : '=' + join(names, ",");
}

Finding nccl_socket_note(Severity severity, std::string summary, std::string advice) {
  return {.code = codes::library_choice,
          .severity = severity,
          .subjects = {Subject::other("nccl")},
          .summary = std::move(summary),
          .advice = std::move(advice)};
}

}  // namespace

bool nccl_has_rdma(const LibrarySettings& settings, const std::vector<RdmaPort>& ports) {
  if (lower(value_in(settings, "NCCL_NET")) == "socket" ||
      to_integer(value_in(settings, "NCCL_IB_DISABLE")).value_or(0) != 0)
    return false;
  return std::ranges::any_of(ports, [&](const RdmaPort& port) {
    return port.is_active() && !port.is_hidden && settings.nccl_may_use(port.device, port.number);
  });
}

std::optional<Finding> direct_nccl_sockets(const RankContext& context) {
  if (context.cluster.hosts.size() == 1) return std::nullopt;
  const LibrarySettings& settings = context.inventory.settings();
  const std::string& control_nic = context.cluster.control_nic;
  const std::string users = value_in(settings, nccl_interfaces_variable);
  // Hosts that chose differently would not reach each other. One with no RDMA among others fails.
  std::array<std::int64_t, 2> any{users.empty() ? 0 : 1,
                                  nccl_has_rdma(settings, context.inventory.rdma_ports()) ? 1 : 0};
  context.world.max(any);
  const bool uses_sockets = any[1] == 0;
  if (!uses_sockets && control_nic.empty()) return std::nullopt;
  if (any[0] != 0) {
    if (!uses_sockets || users.empty()) return std::nullopt;
    return nccl_socket_note(
        Severity::warning,
        fmt::format("NCCL has no RDMA, so its payload goes by TCP over the interfaces "
                    "that {}={} names.",
                    nccl_interfaces_variable, users),
        "Check that those are the fabric's, and not the management network's.");
  }
  const std::string value =
      uses_sockets ? exact_names(context.devices.host_nics) : '=' + control_nic;
  if (value.empty()) return std::nullopt;
  ::setenv(nccl_interfaces_variable, value.c_str(), 1);
  if (uses_sockets)
    return nccl_socket_note(
        Severity::info,
        fmt::format("NCCL has no RDMA, so its payload and its bootstrap go by TCP over "
                    "the NICs under test: {} is set to '{}'.",
                    nccl_interfaces_variable, value),
        "Set it yourself to choose others.");
  return nccl_socket_note(
      Severity::info,
      fmt::format("NCCL bootstraps over the control NIC: {} is set to '{}'. Should NCCL fail to "
                  "open the RDMA ports, its payload goes there too.",
                  nccl_interfaces_variable, value),
      "NCCL_DEBUG=INFO shows the network that it uses, and NCCL_NET=IB forbids that fall-back.");
}

}  // namespace crosstalk
