#include "bench/setup/nic_choice.hpp"

#include "bench/bootstrap/launch.hpp"
#include "bench/host/affinity.hpp"
#include "bench/host/fabric_ports.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Collective over the host, whose first rank alone pays for reading its topology.
const Nic& nearest_nic(const Communicator& host, const HostInventory& inventory,
                       const RankDevices& devices) {
  const auto ranks = host.gather(RankAffinity{allowed_cpus(), devices.gpu.pci});
  std::vector<int> choices;
  if (host.is_first()) choices = nearest_nics(inventory, ranks, devices.host_nics);
  host.broadcast(choices);
  return devices.host_nics.at(choices[host.rank()]);
}

Nic plain_interface(const HostInventory& inventory, const NicRequest& request) {
  const Nic outward = choose_interface(inventory.interfaces(), false);
  const bool takes_loopback =
      request.is_single_host && (!request.avoids_loopback || outward.name.empty());
  return takes_loopback ? choose_interface(inventory.interfaces(), true) : outward;
}

/// Collective. There is always one, if only to say why there is none.
std::vector<Nic> find_candidates(const Communicator& world, const Communicator& host,
                                 const HostInventory& inventory, const NicRequest& request) {
  const FabricPorts fabric(world.allgather(host.is_first() ? summarize_ports(inventory.rdma_ports())
                                                           : std::vector<PortSummary>{}));
  if (fabric.empty()) return {plain_interface(inventory, request)};
  std::vector<Nic> nics;
  Nic absent{.absent_because = "its ranks see different RDMA ports; name the NICs with --nic"};
  try {
    nics = fabric.nics_of(inventory);
  } catch (const InputError& missing) {
    absent.absent_because = missing.what();
  }
  if (host.min(std::ssize(nics)) != host.max(std::ssize(nics)) || nics.empty()) return {absent};
  return nics;
}

}  // namespace

RankDevices choose_devices(const Communicator& world, const Communicator& host,
                           const HostInventory& inventory, const NicRequest& request) {
  RankDevices devices{.gpu = find_gpu(host.rank()),
                      .nic_was_chosen = world.min(request.list.empty() ? 1 : 0) != 0};
  if (devices.nic_was_chosen) {
    devices.host_nics = find_candidates(world, host, inventory, request);
    devices.nic = nearest_nic(host, inventory, devices);
  }
  all_or_none(world, [&] {
    if (devices.nic_was_chosen) return;
    for (const auto name : split(request.list, ','))
      devices.host_nics.push_back(located("--nic, on " + inventory.name(), [&] {
        return find_nic(name, inventory.interfaces(), inventory.rdma_ports());
      }));
    devices.nic = devices.host_nics[host.rank() % devices.host_nics.size()];
  });
  if (!devices.nic.address && request.is_single_host)
    devices.nic.address = choose_interface(inventory.interfaces(), true).address;
  return devices;
}

}  // namespace crosstalk
