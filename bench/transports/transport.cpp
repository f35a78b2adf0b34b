#include "bench/transports/transport.hpp"

#include <set>

namespace crosstalk {

std::int64_t ConnectionSetup::peers() const {
  std::set<int> all;
  for (const Channel& channel : channels) all.insert(channel.peer);
  return std::ssize(all);
}

bool ConnectionSetup::is_on_this_host(int peer) const {
  return context.shares_host_with(job.ranks[peer]);
}

std::string ConnectionSetup::describe(int peer) const {
  return context.cluster.describe(job.ranks[peer]);
}

int ConnectionSetup::entropy_index_of(int peer, int flow) const {
  return entropy_indices != nullptr && entropy_indices->contains(key_of(peer, flow))
             ? entropy_indices->at(key_of(peer, flow))
             : 0;
}

FlowRow ConnectionSetup::flow_row(const Channel& channel, int flow, int flows) const {
  return {.source = context.world.rank(),
          .destination = job.ranks[channel.peer],
          .bytes = static_cast<std::int64_t>(channel.bytes_on(flow, flows)),
          .through_nic = !is_on_this_host(channel.peer),
          .flow = flow};
}

std::vector<FlowRow> ConnectionSetup::single_flows() const {
  std::vector<FlowRow> rows;
  for (const Channel& channel : channels)
    if (channel.outgoing) rows.push_back(flow_row(channel));
  return rows;
}

}  // namespace crosstalk
