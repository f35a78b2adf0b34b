#pragma once

#include "patterns/pattern.hpp"

// Collectives in which every rank sends shard r straight to rank r.
namespace crosstalk {

/// All shards at once.
Schedule all_to_all(const Workload& work, int rank);
/// One shard at a time: the owner says when it has all of its shard, and the next incast begins.
Schedule reduce_scatter_incast(const Workload& work, int rank);

Demand shard_to_owner_demand(const Workload& work);
Demand reduce_scatter_incast_turn(const Workload& work, int owner);
/// Adds the traffic of sending each shard of `size` to its owner in `group`, `repeats` times.
void add_shard_traffic(Demand& demand, RankSpan group, Bytes size, Bytes repeats);

/// Where the owner of `shard` keeps the copy that `sender` sent: behind its own input.
constexpr Range landing_place(const Workload& work, Range shard, int sender) {
  return {work.size + sender * shard.size, shard.size};
}

}  // namespace crosstalk
