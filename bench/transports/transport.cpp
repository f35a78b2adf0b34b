#include "bench/transports/transport.hpp"
#include "core/error.hpp"

#include <fmt/format.h>

namespace crosstalk {

bool ConnectionSetup::is_on_this_host(int peer) const {
  return context.shares_host_with(job.ranks[peer]);
}

std::string ConnectionSetup::describe(int peer) const { return context.describe(job.ranks[peer]); }

std::map<int, std::string> ConnectionSetup::trade(
    const std::function<std::map<int, std::string>()>& make_offers) const {
  constexpr char sound = '+';
  constexpr char failed = '-';
  std::map<int, std::string> offers;
  try {
    offers = make_offers();
  } catch (const Error& error) {
    for (const Channel& channel : channels)
      offers[channel.peer] = std::string(error.what()) + failed;
    std::ignore = members.exchange(offers);
    throw;
  }
  for (auto& offer : offers) offer.second += sound;
  std::map<int, std::string> answers = members.exchange(offers);
  for (auto& [peer, answer] : answers) {
    const bool has_failed = answer.back() == failed;
    answer.pop_back();
    if (has_failed) throw RunError("{} could not connect: {}", describe(peer), answer);
  }
  return answers;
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
