#include "bench/transports/carrier.hpp"

#include <fmt/core.h>

namespace crosstalk {

bool TransportSetup::is_on_this_host(int peer) const {
  return site.shares_host_with(job.ranks[peer]);
}

std::string TransportSetup::describe(int peer) const {
  const RankRow& row = site.ranks[job.ranks[peer]];
  return fmt::format("rank {} on {} ({})", job.ranks[peer], row.host, row.nic_label());
}

FlowRow TransportSetup::flow_row(const Channel& channel, int flow, int flows) const {
  return {.source = site.world.rank(),
          .destination = job.ranks[channel.peer],
          .bytes = static_cast<std::int64_t>(channel.bytes_on(flow, flows)),
          .through_nic = !is_on_this_host(channel.peer)};
}

std::vector<FlowRow> TransportSetup::single_flows() const {
  std::vector<FlowRow> rows;
  for (const Channel& channel : channels)
    if (channel.outgoing) rows.push_back(flow_row(channel));
  return rows;
}

}  // namespace crosstalk
