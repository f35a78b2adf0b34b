#include "bench/setup/nic_choice.hpp"

#include "bench/bootstrap/launch.hpp"
#include "bench/host/affinity.hpp"
#include "bench/host/fabric_ports.hpp"
#include "bench/host/machine.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Collective over the host, whose first rank alone pays for reading its topology.
const Nic& nearest_nic(const Site& site) {
  const auto cpus = site.host.allgather_text(format_rank_list(allowed_cpus()));
  const auto gpus = site.host.allgather_text(site.gpu.pci);
  std::string choices;
  if (site.host.is_first()) {
    std::vector<Whereabouts> ranks(cpus.size());
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
      ranks[rank] = {parse_rank_list(cpus[rank]), gpus[rank]};
    std::vector<std::string> addresses;
    addresses.reserve(site.host_nics.size());
    for (const Nic& nic : site.host_nics) addresses.push_back(nic.rdma ? nic.rdma->pci : "");
    choices = format_rank_list(nearest_nics(ranks, addresses));
  }
  site.host.broadcast(choices);
  return site.host_nics.at(parse_rank_list(choices)[site.host.rank()]);
}

/// Collective. There is always one, if only to say why there is none.
std::vector<Nic> find_candidates(const Site& site, const std::vector<Nic>& interfaces) {
  const FabricPorts fabric(
      site.world.allgather_text(site.host.is_first() ? summarize_ports(site.rdma_ports) : ""));
  if (fabric.empty()) return {choose_interface(interfaces, site.cluster.hosts.size() == 1)};
  std::vector<Nic> nics;
  Nic absent{.absent_because = "its ranks see different RDMA ports; name the NICs with --nic"};
  try {
    for (const RdmaPort& port : fabric.among(site.rdma_ports))
      nics.push_back(nic_on(port, interfaces));
  } catch (const InputError& lack) {
    absent.absent_because = lack.what();
  }
  if (site.host.min(std::ssize(nics)) != site.host.max(std::ssize(nics)) || nics.empty())
    return {absent};
  return nics;
}

}  // namespace

void assign_nic(Site& site, const std::string& list) {
  const std::vector<Nic> interfaces = list_interfaces();
  site.rdma_ports = list_rdma_ports();
  site.nic_was_chosen = site.world.min(list.empty() ? 1 : 0) != 0;
  if (site.nic_was_chosen) {
    site.host_nics = find_candidates(site, interfaces);
    site.nic = nearest_nic(site);
  }
  all_or_none(site.world, [&] {
    if (site.nic_was_chosen) return;
    for (const auto name : split(list, ','))
      site.host_nics.push_back(located(
          "--nic, on " + host_name(), [&] { return find_nic(name, interfaces, site.rdma_ports); }));
    site.nic = site.host_nics[site.host.rank() % site.host_nics.size()];
  });
  if (!site.nic.address && site.cluster.hosts.size() == 1)
    site.nic.address = choose_interface(interfaces, true).address;
}

}  // namespace crosstalk
