#include "bench/nic_choice.hpp"

#include "bench/host/affinity.hpp"
#include "bench/host/fabric_ports.hpp"
#include "bench/host/machine.hpp"
#include "bench/mpi/launch.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Collective over the host, whose first rank alone pays for reading its topology.
const RdmaPort& nearest_port(const Site& site, const std::vector<RdmaPort>& ports) {
  const auto cpus = site.host.allgather_text(format_rank_list(allowed_cpus()));
  const auto gpus = site.host.allgather_text(site.gpu.pci);
  std::string choices;
  if (site.host.is_first()) {
    std::vector<Whereabouts> ranks(cpus.size());
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
      ranks[rank] = {parse_rank_list(cpus[rank]), gpus[rank]};
    std::vector<std::string> addresses(ports.size());
    std::ranges::transform(ports, addresses.begin(), &RdmaPort::pci);
    choices = format_rank_list(nearest_nics(ranks, addresses));
  }
  site.host.broadcast(choices);
  return ports.at(parse_rank_list(choices)[site.host.rank()]);
}

Nic choose_nic(const Site& site, const std::vector<Nic>& interfaces,
               const std::vector<RdmaPort>& ports) {
  const FabricPorts fabric(
      site.world.allgather_text(site.host.is_first() ? summarize_ports(ports) : ""));
  if (fabric.empty()) return choose_interface(interfaces, site.cluster.hosts.size() == 1);
  std::vector<RdmaPort> own;
  Nic absent{.absent_because = "its ranks see different RDMA ports; name the NICs with --nic"};
  try {
    own = fabric.among(ports);
  } catch (const InputError& lack) {
    absent.absent_because = lack.what();
  }
  if (site.host.min(std::ssize(own)) != site.host.max(std::ssize(own)) || own.empty())
    return absent;
  return nic_on(nearest_port(site, own), interfaces);
}

}  // namespace

void assign_nic(Site& site, const std::string& list) {
  const std::vector<Nic> interfaces = list_interfaces();
  site.rdma_ports = list_rdma_ports();
  site.nic_was_chosen = site.world.min(list.empty() ? 1 : 0) != 0;
  if (site.nic_was_chosen) site.nic = choose_nic(site, interfaces, site.rdma_ports);
  all_or_none(site.world, [&] {
    if (site.nic_was_chosen) return;
    const auto names = split(list, ',');
    site.nic = located("--nic, on " + host_name(), [&] {
      return find_nic(names[site.host.rank() % names.size()], interfaces, site.rdma_ports);
    });
  });
  if (!site.nic.address && site.cluster.hosts.size() == 1)
    site.nic.address = choose_interface(interfaces, true).address;
}

}  // namespace crosstalk
