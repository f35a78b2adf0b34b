#include "accept/context.hpp"

#include <set>

#include "analysis/stats/statistics.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {
namespace {

std::vector<bool> links_between(const Fabric& fabric, const std::vector<TraceEnd>& ends) {
  Routes routes(fabric);
  std::set<int> leaves;
  std::vector<bool> links(fabric.links.size());
  for (const TraceEnd& end : ends)
    for (const auto& cable : routes.adjacency().all(end.nic)) {
      links[cable.link] = true;
      leaves.insert(cable.node);
    }
  for (const int leaf : leaves) {
    std::vector<Routes::Source> sources;
    for (const int other : leaves)
      if (routes.hops(other, leaf)) sources.push_back({other, 1});
    for (const Routes::Load& load : routes.spread(sources, leaf))
      links[load.direction.link()] = true;
  }
  return links;
}

std::string own_port_name(const RankRow& row) {
  return row.rdma_port > 1 ? row.nic_label() : row.rdma_device.value_or(row.nic);
}

}  // namespace

AcceptSettings read_accept_settings(const Cluster& cluster, std::vector<std::string> sets,
                                    AcceptScope scope) {
  if (scope.expects_all && !cluster.fabric)
    throw InputError(
        "--expect all means the hosts of the fabric file; add --fabric, or give a host list");
  AcceptSettings settings{std::move(scope)};
  settings.limits.take_from(sets);
  settings.sample = sample_arm(cluster, sets);
  settings.sets = std::move(sets);
  const TransportOptions& transport = settings.transport();
  if (!transport.traits.survives_dead_peer) {
    std::vector<std::string> able;
    for (const TransportTraits& traits : cluster.transports)
      if (traits.survives_dead_peer) able.push_back(traits.name);
    throw InputError(
        "accept must be able to give up on a dead pair, which {} cannot; use one of {}",
        transport.traits.name, join(able));
  }
  if (transport.flows > 1 || is_steered(transport.paths))
    throw InputError(
        "each of accept's tests is one flow on a path that it chooses; leave flows and paths "
        "unset");
  return settings;
}

AcceptContext::AcceptContext(const ClusterView& view, AcceptSettings asked)
    : cluster(view),
      settings(std::move(asked)),
      ends(view.trace_ends()),
      locations(locate_ranks(blueprint(), view.host_of_rank, view.nic_of_rank)) {
  std::optional<Adjacency> adjacency;
  if (blueprint() != nullptr) {
    adjacency.emplace(*blueprint());
    links_in_test = links_between(*blueprint(), ends);
    for (const TraceEnd& end : ends)
      launched_hosts[blueprint()->hosts[blueprint()->nics[end.nic].host].name] = end.host;
  }
  std::vector<double> rates;
  for (int rank = 0; rank < cluster.ranks(); ++rank) {
    const TraceEnd& end = ends[rank];
    const auto own = adjacency ? adjacency->all(end.nic) : std::span<const Adjacency::Neighbour>{};
    cables.push_back(own.size() == 1
                         ? Subject::of_link(blueprint()->link_name(own.front().link), end.host)
                         : nic(rank));
    rank_on_cable.emplace(cables.back().name, rank);
    for (const auto& cable : own) {
      rank_on_cable.emplace(blueprint()->link_name(cable.link), rank);
      if (const auto rate = blueprint()->known_rate(cable.link))
        rates.push_back(rate->bits_per_second);
    }
  }
  if (!rates.empty()) planned_host_rate = Rate{lower_median(rates)};
}

PortName AcceptContext::port_of(int rank) const {
  const RankRow& row = cluster.rank_rows[rank];
  const std::string planned =
      blueprint() != nullptr ? device_name(blueprint()->nics[ends[rank].nic]) : "";
  return {row.host, planned.empty() ? own_port_name(row) : planned};
}

std::string AcceptContext::describe_port(int rank) const {
  const RankRow& row = cluster.rank_rows[rank];
  const PortName port = port_of(rank);
  const bool differs = row.rdma_device && port.port != own_port_name(row);
  return port.text() + (differs ? fmt::format(" ({} on the host)", own_port_name(row)) : "");
}

Finding AcceptContext::as_launched(Finding finding) const {
  for (Subject& subject : finding.subjects) {
    const auto own = launched_hosts.find(subject.host);
    if (own == launched_hosts.end()) continue;
    subject.host = own->second;
    if (subject.kind == Subject::Kind::host) subject.name = own->second;
  }
  return finding;
}

std::string AcceptContext::advise_on_port(int rank, std::string_view what) const {
  return fmt::format("Check {}: `{}` on {}.", what, cluster.cable_command(rank), ends[rank].host);
}

}  // namespace crosstalk
