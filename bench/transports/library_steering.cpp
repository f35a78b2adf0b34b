#include "bench/transports/library_steering.hpp"

#include "bench/host/rdma_rules.hpp"
#include "steer/own_steering.hpp"

namespace crosstalk {

void prepare_library_steering(const RankContext& context, const Job& job) {
  const RdmaPort& port =
      require_rdma_port(job.transport.traits.name + ", to choose paths,", context.devices.nic.rdma,
                        context.inventory.rdma_ports());
  if (!port.is_ethernet || !choose_gid(port, job.transport.gid_index).is_roce_v2)
    throw InputError(
        "job {}: the paths of {} are chosen by flow label, which needs RoCE v2; use verbs, or "
        "remove `paths`",
        job.name, job.transport.traits.name);
  load_steering_library();
}

std::vector<FlowRow> connect_steered(const ConnectionSetup& setup, std::string_view advice,
                                     const std::function<void()>& connect) {
  const RankContext& context = setup.context;
  const Gid& own = choose_gid(*context.devices.nic.rdma, setup.job.transport.gid_index);
  std::map<int, GidBytes> offers;
  for (const Channel& channel : setup.channels) offers[channel.peer] = own.bytes;
  const std::map<int, GidBytes> gids = setup.exchange(offers);

  std::vector<FlowRow> flows;
  std::vector<SteeringEntry> entries;
  std::map<GidBytes, int> peer_at;
  for (const Channel& channel : setup.channels) {
    if (!channel.outgoing) continue;
    FlowRow& flow = flows.emplace_back(setup.flow_row(channel));
    flow.through_nic = context.is_across_cable(flow.destination);
    if (!*flow.through_nic) continue;
    if (!peer_at.emplace(gids.at(channel.peer), channel.peer).second)
      throw InputError(
          "job {}: {} shares its port with another rank, so their QPs cannot be told apart; launch "
          "one rank for each NIC",
          setup.job.name, setup.describe(channel.peer));
    flow.flow_label = flow_label_of(setup.flow_entropy(channel.peer, 0));
    flow.gid_index = own.index;
    entries.push_back(
        {{own.bytes, gids.at(channel.peer)}, static_cast<std::uint32_t>(*flow.flow_label)});
  }
  const OwnSteering steering(std::move(entries));
  connect();
  for (const SteeringEntry& entry : steering.table().entries())
    if (entry.turns == 0)
      throw RunError(
          "job {}: {} connected no QP from {} to {} through libibverbs, so that path cannot be "
          "chosen; {}",
          setup.job.name, setup.job.transport.traits.name, context.devices.nic.label(),
          setup.describe(peer_at.at(entry.ends.destination)), advice);
  return flows;
}

}  // namespace crosstalk
