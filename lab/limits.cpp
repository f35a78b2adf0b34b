#include "lab/limits.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {
namespace {

void check_size(const Fabric& fabric) {
  constexpr std::size_t most_boxes = 512;
  constexpr std::size_t most_nics = 512;
  constexpr std::size_t most_cables = 4096;
  const std::size_t boxes = fabric.hosts.size() + fabric.switches.size();
  if (boxes > most_boxes || fabric.nics.size() > most_nics || fabric.links.size() > most_cables)
    throw InputError(
        "the lab builds at most {} hosts and switches, {} NICs and {} links; this fabric has {}, "
        "{} and {}",
        most_boxes, most_nics, most_cables, boxes, fabric.nics.size(), fabric.links.size());
}

void check_host_name(const std::string& given) {
  constexpr std::size_t longest_name = 63;
  const std::string name = lower(given);
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos ||
      name.front() < 'a' || name.size() > longest_name || name == "localhost" ||
      name == lab_launcher_name)
    throw InputError(
        "'{}' cannot name a host; use letters, digits and hyphens, beginning with a letter", given);
}

void check_connected(const Fabric& fabric) {
  Routes routes(fabric);
  for (int to = 0; to < fabric.nic_count(); ++to) {
    if (routes.adjacency().all(to).empty())
      throw InputError("{} has no cable, so the lab cannot run a rank there", fabric.node_name(to));
    std::vector<bool> reaches(fabric.hosts.size());
    for (int from = 0; from < fabric.nic_count(); ++from)
      if (!routes.path(from, to).empty() || from == to) reaches[fabric.nics[from].host] = true;
    for (int host = 0; host < fabric.host_count(); ++host)
      if (!reaches[host])
        throw InputError(
            "no NIC of {} has a path to {}, and MPI needs one; use a connected part of the fabric",
            fabric.hosts[host].name, fabric.node_name(to));
  }
}

}  // namespace

void check_buildable(const Fabric& fabric) {
  if (!fabric.torus_shape.empty())
    throw InputError(
        "the lab cannot build a torus; `crosstalk fabric` and `crosstalk plan` accept one");
  if (fabric.forwarding == Forwarding::adaptive)
    throw InputError("the lab's switches cannot route adaptively; use forwarding=ecmp or static");
  if (fabric.hosts.empty()) throw InputError("the fabric has no hosts to run ranks on");
  check_size(fabric);
  for (const Fabric::Host& host : fabric.hosts) check_host_name(host.name);
  for (int link = 0; link < std::ssize(fabric.links); ++link)
    if (!fabric.links[link].rate)
      throw InputError("the lab needs the rate of link {}; add {}=200Mbps to the fabric",
                       fabric.link_name(link),
                       fabric.is_nic(fabric.links[link].lower) ? "rate" : "uplink");
  check_connected(fabric);
}

void check_link_layer(const LabOptions& options, const FaultyFabric& built) {
  if (built.ignores_flow_label && !options.rdma)
    throw InputError("--fault ignore-flow-label: only RDMA NICs take a flow label; add --rdma");
  if (!options.infiniband) {
    if (!options.lmc.empty() || !options.pkeys.empty())
      throw InputError("--lmc and --pkeys are for InfiniBand ports; add --infiniband");
    return;
  }
  if (built.ignores_flow_label)
    throw InputError("--fault ignore-flow-label: InfiniBand switches route by LID; use --rdma");
  if (options.ecn)
    throw InputError("--ecn: the lab has no InfiniBand congestion control; use --rdma");
}

std::vector<std::string> lab_warnings(const Fabric& fabric, const LabOptions& options, int cores) {
  // One process runs all the RDMA NICs, however many cores there are, and one relays every packet.
  const Rate most{!options.rdma ? 1.5e9 * cores : options.lossless || options.ecn ? 400e6 : 800e6};
  std::vector<std::string> warnings;
  Rate total;
  for (const Fabric::Link& link : fabric.links)
    if (fabric.is_nic(link.lower))
      total.bits_per_second += link.rate.value_or(Rate{}).bits_per_second;
  if (total > most)
    warnings.push_back(
        fmt::format("the hosts can send {} in all, but {} can forward only about {}; beyond that "
                    "the lab measures the CPU. Lower rate=, or add scale=0.1% to a fabric file.",
                    format_rate(total), options.rdma ? "the RDMA NICs" : counted(cores, "core"),
                    format_rate(most)));
  if (fabric.forwarding == Forwarding::static_routes && !fabric.has_exact_routes() &&
      !options.infiniband)
    warnings.emplace_back(
        "the fabric's routes are static, but no forwarding tables were given, so the lab hashes "
        "flows over the shortest paths.");
  return warnings;
}

}  // namespace crosstalk
