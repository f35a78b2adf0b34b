#pragma once

#include <memory>
#include <string>

#include "bench/bootstrap/rank_context.hpp"
#include "bench/host/deadline.hpp"
#include "bench/memory/arena.hpp"
#include "bench/transports/connections.hpp"
#include "bench/transports/nic_event.hpp"
#include "bench/transports/transfer.hpp"
#include "core/error.hpp"
#include "plan/plan.hpp"
#include "probing/flow_entropy.hpp"
#include "probing/reading.hpp"

namespace crosstalk {

/// All that a job's connections are made from. It outlives them.
struct ConnectionSetup {
  const RankContext& context;
  const Communicator& members;  ///< the job's ranks, in its order
  const Job& job;
  Arena& arena;
  std::vector<Channel> channels;
  Seed entropy;  ///< the trial's
  Duration timeout;
  const EntropyIndices* entropy_indices = nullptr;
  int doorbell = -1;  ///< a descriptor that ends a sleep when it is readable
  Deadline library_start{timeout, "`timeout`"};  ///< for each step of `introduce` that may hang
  /// All of the job's ranks connect at once, and some have too many peers for a message to each.
  bool relays = false;

  [[nodiscard]] std::int64_t peers() const;
  template <class Value>
  [[nodiscard]] std::map<int, Value> exchange(const std::map<int, Value>& values) const {
    return members.exchange(values, relays);
  }
  [[nodiscard]] bool is_on_this_host(int peer) const;
  /// "rank 3 on node02 (mlx5_0:1)".
  [[nodiscard]] std::string describe(int peer) const;
  /// Swaps addresses with every channel's peer. A rank that fails to make its own tells them, so
  /// that they fail too and do not wait.
  template <class Offer, class MakeOffers>
  [[nodiscard]] std::map<int, Offer> trade(MakeOffers make_offers) const {
    std::map<int, Reading<Offer>> offers;
    try {
      for (auto& [peer, offer] : make_offers()) offers[peer] = {std::move(offer)};
    } catch (const Error& error) {
      for (const Channel& channel : channels)
        offers[channel.peer] = Reading<Offer>::failed(error.what());
      std::ignore = exchange(offers);
      throw;
    }
    std::map<int, Offer> answers;
    for (auto& [peer, answer] : exchange(offers)) {
      if (!answer.value) throw RunError("{} could not connect: {}", describe(peer), answer.error);
      answers[peer] = std::move(*answer.value);
    }
    return answers;
  }

  /// One of the `flows` that an outgoing channel is cut over.
  [[nodiscard]] FlowRow flow_row(const Channel& channel, int flow = 0, int flows = 1) const;
  /// One for each outgoing channel.
  [[nodiscard]] std::vector<FlowRow> single_flows() const;
  [[nodiscard]] FlowKey key_of(int peer, int flow) const {
    return {context.world.rank(), job.ranks[peer], flow};
  }
  /// Of a flow from this rank. It is the same in every phase of a trial.
  [[nodiscard]] int entropy_index_of(int peer, int flow) const;
  [[nodiscard]] Seed flow_entropy(int peer, int flow) const {
    return flow_seed(entropy, key_of(peer, flow), entropy_index_of(peer, flow));
  }
};

/// What one kind of transport keeps for a whole run: devices, registered memory, library contexts.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Readies this rank for a job, or refuses it, without any traffic.
  virtual void prepare(const Job& job, Arena& arena) = 0;
  /// Refuses more connections than this rank could open.
  virtual void check_limits(const ConnectionSetup& /*setup*/) const {}
  /// Collective over the job, before the first phase. Makes the connections that phases share, and
  /// gives the names of what a library chose for them.
  virtual std::vector<std::string> introduce(const ConnectionSetup& /*setup*/) { return {}; }

  // Collective over the job, for each phase. A transport has whichever its jobs need.
  virtual std::unique_ptr<Connections> open(const ConnectionSetup& /*setup*/) { return nullptr; }
  virtual std::unique_ptr<Transfer> open_collective(const ConnectionSetup& /*setup*/) {
    return nullptr;
  }

  /// What the NIC has reported since the last call.
  virtual std::vector<NicEvent> take_events() { return {}; }
};

}  // namespace crosstalk
