#include "bench/setup/nic_choice.hpp"

#include <climits>

#include "bench/bootstrap/launch.hpp"
#include "bench/host/affinity.hpp"
#include "bench/host/numa.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Collective. Rank 0 chooses for all hosts, from what the first rank of each sees.
HostPorts choose_ports(const Communicator& world, const Communicator& host,
                       const HostInventory& inventory) {
  const Communicator firsts = world.split(host.is_first() ? 0 : 1);
  HostPorts own;
  if (host.is_first()) {
    auto evidence = firsts.gather(gather_port_evidence(inventory));
    std::vector<HostPorts> all;
    if (firsts.is_first()) all = choose_fabric_ports(std::move(evidence));
    firsts.broadcast(all);
    own = std::move(all.at(firsts.rank()));
  }
  host.broadcast(own);
  return own;
}

std::vector<Nic> plain_interfaces(const HostInventory& inventory, const NicRequest& request) {
  if (!request.is_single_host)
    return choose_interfaces(inventory.interfaces(), request.control_nic,
                             inventory.default_interface());
  const Nic outward = choose_interface(inventory.interfaces(), false);
  const bool takes_loopback = !request.avoids_loopback || outward.name.empty();
  return {takes_loopback ? choose_interface(inventory.interfaces(), true) : outward};
}

/// Collective over the host. There is always one, if only to say why there is none.
std::vector<Nic> find_candidates(const Communicator& host, const HostInventory& inventory,
                                 const NicRequest& request, const HostPorts& ports) {
  if (!ports.shortage.empty()) return {{.absent_because = ports.shortage}};
  std::vector<Nic> nics;
  for (const RdmaPort& port : inventory.rdma_ports())
    if (ports.use_of(port.name()) == PortUse::fabric && !port.is_hidden)
      nics.push_back(nic_on(port, inventory.interfaces()));
  if (ports.count(PortUse::fabric) == 0) nics = plain_interfaces(inventory, request);
  if (host.min(std::ssize(nics)) != host.max(std::ssize(nics)) || nics.empty())
    return {{.absent_because = "its ranks see different ports; name the NICs with --nic"}};
  return nics;
}

std::vector<Nic> named_nics(const HostInventory& inventory, const std::string& list) {
  std::vector<Nic> nics;
  for (const auto name : split(list, ','))
    nics.push_back(located("--nic, on " + inventory.name(), [&] {
      return find_nic(name, inventory.interfaces(), inventory.rdma_ports());
    }));
  return nics;
}

/// Collective over the host, whose first rank alone pays for reading its topology.
int nearest_rail(const Communicator& host, const HostInventory& inventory,
                 const RankDevices& devices) {
  const auto ranks = host.gather(RankAffinity{allowed_cpus(), devices.gpu.pci});
  std::vector<int> choices;
  if (host.is_first()) {
    // A rail that may never have been cabled gets only ranks that would else share a port.
    std::vector<int> rails;
    std::vector<Nic> nics;
    const auto live = devices.host_nics.size() - devices.ports.dead_rails.size();
    for (int rail = 0; rail < std::ssize(devices.host_nics); ++rail)
      if (ranks.size() > live || !devices.ports.dead_rails.contains(rail)) {
        rails.push_back(rail);
        nics.push_back(devices.host_nics[rail]);
      }
    for (const int nic : nearest_nics(inventory, ranks, nics)) choices.push_back(rails[nic]);
  }
  host.broadcast(choices);
  return choices.at(host.rank());
}

void take_nccl_indices(RdmaPort& port, const LibrarySettings& settings) {
  if (!port.is_ethernet)
    port.named_pkey = settings.number("NCCL_IB_PKEY", UINT16_MAX);
  else if (!port.named_gid)
    port.named_gid = settings.number("NCCL_IB_GID_INDEX", UINT8_MAX);
}

/// Collective. The subnet manager's own port is a full member of the default partition, where the
/// others may be limited ones, so ports do not agree on their first.
void agree_on_partition(const Communicator& world, std::vector<Nic>& nics, int rail) {
  const auto& own = nics[rail].rdma;
  const auto tables = world.gather(own ? full_memberships(*own) : std::vector<int>());
  std::optional<int> key = commonest_partition(tables);
  world.broadcast(key);
  for (Nic& nic : nics)
    if (nic.rdma) nic.rdma->usual_pkey = key;
}

}  // namespace

std::vector<Nic> choose_host_nics(const Communicator& world, const Communicator& host,
                                  const HostInventory& inventory, const NicRequest& request) {
  HostPorts ports = choose_ports(world, host, inventory);
  // The ports that a host still has are worth having.
  const std::string shortage =
      ports.count(PortUse::fabric) > 0 ? std::exchange(ports.shortage, "") : "";
  std::vector<Nic> nics = find_candidates(host, inventory, request, ports);
  if (!shortage.empty()) nics.push_back({.absent_because = shortage});
  all_or_none(world, [&] {
    if (!request.list.empty()) nics = named_nics(inventory, request.list);
  });
  return nics;
}

RankDevices choose_devices(const Communicator& world, const Communicator& host,
                           const HostInventory& inventory, const NicRequest& request) {
  RankDevices devices{.gpu = find_gpu(host.rank()),
                      .nic_was_chosen = world.min(request.list.empty() ? 1 : 0) != 0};
  if (devices.nic_was_chosen) {
    devices.ports = choose_ports(world, host, inventory);
    devices.host_nics = find_candidates(host, inventory, request, devices.ports);
    if (devices.host_nics.front().name.empty()) devices.ports.dead_rails.clear();
    devices.rail = nearest_rail(host, inventory, devices);
  }
  all_or_none(world, [&] {
    if (!devices.nic_was_chosen) {
      devices.host_nics = named_nics(inventory, request.list);
      devices.rail = host.rank() % static_cast<int>(devices.host_nics.size());
    }
    for (Nic& nic : devices.host_nics)
      if (nic.rdma)
        located(inventory.name(), [&] { take_nccl_indices(*nic.rdma, inventory.settings()); });
  });
  agree_on_partition(world, devices.host_nics, devices.rail);
  devices.nic = devices.host_nics[devices.rail];
  if (!devices.nic.address && request.is_single_host)
    devices.nic.address = choose_interface(inventory.interfaces(), true).address;
  if (const auto& port = devices.nic.rdma; port && port->numa_node) {
    devices.unbound_because = numa_refusal(*port->numa_node);
    if (devices.unbound_because.empty()) devices.memory_node = port->numa_node;
  }
  return devices;
}

}  // namespace crosstalk
