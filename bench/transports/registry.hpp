#pragma once

#include <memory>
#include <string>

#include "bench/host/nics.hpp"
#include "bench/transports/transport.hpp"
#include "plan/cluster.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

class Group;

/// All that a transport is made from. It outlives the transport.
struct TransportSetup {
  const Group& members;  ///< the job's ranks, in its order
  const Job& job;
  const Cluster& cluster;
  const Nic& nic;
  std::span<std::byte> buffer;
  std::vector<Channel> channels;
  Seed entropy;  ///< the trial's
  Duration timeout;

  /// "rank 3 on node02".
  [[nodiscard]] std::string describe(int peer) const;
};

struct TransportKind {
  TransportTraits traits;
  /// Refuses a NIC that the transport cannot use, before any traffic.
  void (*check)(const Nic& nic);
  /// Collective over the job's ranks.
  std::unique_ptr<Transport> (*open)(const TransportSetup& setup);
};

const TransportKind& find_transport(std::string_view name);

/// Tells the planner which transports there are, and which one `auto` means here.
void offer_transports(Cluster& cluster, bool has_rdma);

}  // namespace crosstalk
