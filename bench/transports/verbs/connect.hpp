#pragma once

#include <vector>

#include "bench/transports/transport.hpp"
#include "bench/transports/verbs/device.hpp"

namespace crosstalk {

/// A connected RC queue pair. It carries one flow, or a share of one, each way between two ranks.
struct QueuePair {
  VerbsHandle<ibv_qp, ibv_destroy_qp> handle;
  int peer = 0;
  int receives = 0;  ///< how many to keep posted
  std::uint64_t remote_address = 0;
  std::uint32_t remote_key = 0;
  Bytes mtu = 0;
  Bytes largest_write = 0;
  Bytes largest_inline = 0;
  std::optional<FlowRow> row;  ///< if this rank sends on it, and it is its flow's first
};

/// A job's queue pairs on this rank, and the one queue that they complete on.
struct QueuePairs {
  VerbsHandle<ibv_comp_channel, ibv_destroy_comp_channel> wakeups;
  VerbsHandle<ibv_cq, ibv_destroy_cq> completions;
  std::vector<QueuePair> pairs;
  std::vector<int> first_pair;  ///< for each channel; the others follow, as `Pieces` has them
};

/// Collective over the ranks that the channels name. `wr_id` 32 bits up is the index of the pair.
QueuePairs connect_verbs(const ConnectionSetup& setup, VerbsDevice& device);

/// Adds `count` receives, which carry nothing but a write's immediate value.
void post_receives(const QueuePair& pair, std::uint64_t index, int count);

}  // namespace crosstalk
