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
const Nic& nearest_nic(const RankContext& context) {
  const auto cpus = context.host.allgather_text(format_rank_list(allowed_cpus()));
  const auto gpus = context.host.allgather_text(context.gpu.pci);
  std::string choices;
  if (context.host.is_first()) {
    std::vector<RankAffinity> ranks(cpus.size());
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
      ranks[rank] = {parse_rank_list(cpus[rank]), gpus[rank]};
    std::vector<std::string> addresses;
    addresses.reserve(context.host_nics.size());
    for (const Nic& nic : context.host_nics) addresses.push_back(nic.rdma ? nic.rdma->pci : "");
    choices = format_rank_list(nearest_nics(ranks, addresses));
  }
  context.host.broadcast(choices);
  return context.host_nics.at(parse_rank_list(choices)[context.host.rank()]);
}

/// Collective. There is always one, if only to say why there is none.
std::vector<Nic> find_candidates(const RankContext& context, const std::vector<Nic>& interfaces) {
  const FabricPorts fabric(context.world.allgather_text(
      context.host.is_first() ? summarize_ports(context.rdma_ports) : ""));
  if (fabric.empty()) return {choose_interface(interfaces, context.cluster.hosts.size() == 1)};
  std::vector<Nic> nics;
  Nic absent{.absent_because = "its ranks see different RDMA ports; name the NICs with --nic"};
  try {
    for (const RdmaPort& port : fabric.among(context.rdma_ports))
      nics.push_back(nic_on(port, interfaces));
  } catch (const InputError& lack) {
    absent.absent_because = lack.what();
  }
  if (context.host.min(std::ssize(nics)) != context.host.max(std::ssize(nics)) || nics.empty())
    return {absent};
  return nics;
}

}  // namespace

void assign_nic(RankContext& context, const std::string& list) {
  const std::vector<Nic> interfaces = list_interfaces();
  context.rdma_ports = list_rdma_ports();
  context.nic_was_chosen = context.world.min(list.empty() ? 1 : 0) != 0;
  if (context.nic_was_chosen) {
    context.host_nics = find_candidates(context, interfaces);
    context.nic = nearest_nic(context);
  }
  all_or_none(context.world, [&] {
    if (context.nic_was_chosen) return;
    for (const auto name : split(list, ','))
      context.host_nics.push_back(located("--nic, on " + host_name(), [&] {
        return find_nic(name, interfaces, context.rdma_ports);
      }));
    context.nic = context.host_nics[context.host.rank() % context.host_nics.size()];
  });
  if (!context.nic.address && context.cluster.hosts.size() == 1)
    context.nic.address = choose_interface(interfaces, true).address;
}

}  // namespace crosstalk
