#include "bench/setup/connection_limits.hpp"

#include "bench/bootstrap/launch.hpp"
#include "bench/host/neighbours.hpp"

namespace crosstalk {
namespace {

struct NeighbourNeed {
  std::int64_t entries = 0;
  std::int64_t table_size = 0;
};

/// Collective over the host. InfiniBand resolves no neighbours.
NeighbourNeed find_neighbour_need(const RankContext& context,
                                  const std::vector<PlannedConnections>& planned) {
  std::set<std::string> peers;
  for (const auto& [transport, setup] : planned)
    if (setup.job.transport.traits.is_tcp() || !context.cluster.is_infiniband)
      for (const Channel& channel : setup.channels)
        if (!setup.is_on_this_host(channel.peer))
          peers.insert(context.cluster.rank_rows[setup.job.ranks[channel.peer]].address);
  // Ranks on one interface share its entries.
  const auto sharers =
      std::ranges::count(context.host_rows(), context.own_row().nic, &RankRow::nic);
  std::array entries{static_cast<double>(count_on_link(context.devices.nic.name, peers)) /
                     static_cast<double>(sharers)};
  context.host.sum(entries);
  const auto needed = static_cast<std::int64_t>(entries[0]);
  return {needed, neighbour_table_size().value_or(needed)};
}

}  // namespace

std::optional<Finding> check_connection_limits(const RankContext& context,
                                               const std::vector<PlannedConnections>& planned) {
  all_or_none(context.world, [&] {
    for (const auto& [transport, setup] : planned) transport->check_limits(setup);
  });
  const auto needs = context.world.gather(find_neighbour_need(context, planned));
  const auto worst = std::ranges::max_element(
      needs, {}, [](const NeighbourNeed& need) { return need.entries - need.table_size; });
  if (worst == needs.end() || worst->entries <= worst->table_size) return std::nullopt;
  const std::string& host = context.cluster.rank_rows[worst - needs.begin()].host;
  return Finding{
      codes::neighbour_table_small,
      Severity::warning,
      {Subject::of_host(host)},
      fmt::format("The ranks on {} have {} peers in their own subnets, and its neighbour table "
                  "holds {}, so connections may fail or stall.",
                  host, worst->entries, worst->table_size),
      fmt::format("On every host, run: sysctl net.ipv4.neigh.default.gc_thresh3={}",
                  2 * worst->entries),
      {{"peers", static_cast<double>(worst->entries)},
       {"table_size", static_cast<double>(worst->table_size)}}};
}

}  // namespace crosstalk
