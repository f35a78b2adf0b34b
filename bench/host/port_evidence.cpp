#include <algorithm>
#include <climits>

#include "bench/host/fabric_ports.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

PortUse use_by_itself(const HostInventory& host, const RdmaPort& port) {
  if (port.is_hidden) return PortUse::hidden;
  if (port.manages_nvswitch) return PortUse::nvswitch;
  if (!host.settings().nccl_may_use(port.device, port.number)) return PortUse::excluded_from_nccl;
  // An active RoCE port has at least a link-local GID, which only its interface's namespace sees.
  const auto shows_gids = [](const RdmaPort& each) {
    return each.is_ethernet && !each.gids.empty();
  };
  if (port.is_ethernet && port.is_active() && port.gids.empty() && port.interface.empty() &&
      std::ranges::any_of(host.rdma_ports(), shows_gids))
    return PortUse::other_namespace;
  return PortUse::fabric;
}

std::string subnet_of(const RdmaPort& port) {
  if (port.is_ethernet || !port.is_active() || port.gids.empty()) return "";
  Gid prefix = port.gids.front();
  std::fill(prefix.bytes.begin() + 8, prefix.bytes.end(), 0);
  return fmt::format("{} {}", prefix.text(), port.sm_lid);
}

void add_nearest_gpus(std::vector<PortEvidence>& ports, const HostInventory& host) {
  const std::vector<std::string> gpus = host.gpus();
  std::vector<RankAffinity> from;
  from.reserve(gpus.size());
  for (const std::string& gpu : gpus) from.push_back({.gpu = gpu});
  for (PortEvidence& port : ports) {
    const auto distances = host.distances(from, {port.pci});
    int least = INT_MAX;
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu)
      if (distances[gpu][0] < least && host.pci_path(gpus[gpu], port.pci) == PciPath::pcie_switch) {
        least = distances[gpu][0];
        port.gpu = gpus[gpu];
      }
  }
}

}  // namespace

std::vector<PortEvidence> gather_port_evidence(const HostInventory& host) {
  const std::string outward = host.default_interface();
  std::vector<PortEvidence> ports;
  for (const RdmaPort& port : host.rdma_ports())
    ports.push_back({.name = port.name(),
                     .pci = port.pci,
                     .number = port.number,
                     .model = port.model,
                     .subnet = subnet_of(port),
                     .lid = port.is_active() ? port.lid : 0,
                     .rate_bps = port.is_active() ? port.rate.value_or(Rate{}).bits_per_second : 0,
                     .is_infiniband = !port.is_ethernet,
                     .is_active = port.is_active(),
                     .is_virtual = port.is_virtual,
                     .has_default_route = !outward.empty() && port.interface == outward,
                     .use = use_by_itself(host, port)});
  if (ports.size() > 1) add_nearest_gpus(ports, host);
  return ports;
}

}  // namespace crosstalk
