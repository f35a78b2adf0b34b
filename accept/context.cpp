#include "accept/context.hpp"

#include "analysis/stats/statistics.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

AcceptSettings read_accept_settings(const Cluster& cluster, std::vector<std::string> sets) {
  AcceptSettings settings;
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
  if (blueprint() != nullptr) adjacency.emplace(*blueprint());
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

std::string AcceptContext::describe_port(int rank) const {
  const RankRow& row = cluster.rank_rows[rank];
  return row.host + ' ' + (row.rdma_port > 1 ? row.nic_label() : row.rdma_device.value_or(row.nic));
}

std::string AcceptContext::advise_on_port(int rank, std::string_view what) const {
  return fmt::format("Check {}: `{}` on {}.", what, cluster.cable_command(rank), ends[rank].host);
}

}  // namespace crosstalk
