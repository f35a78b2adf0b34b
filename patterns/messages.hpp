#pragma once

#include "patterns/pattern.hpp"

// Patterns that are a plain list of messages, all sent at once.
namespace crosstalk {

/// Every other rank sends to the first.
Matrix incast(const Workload& work);
/// The first rank sends to every other.
Matrix broadcast(const Workload& work);
/// Each rank sends to one other and hears from one other, in a seeded random cycle.
Matrix permutation(const Workload& work);
/// Each rank but the last sends to the next, as the stages of a full pipeline do.
Matrix pipeline(const Workload& work);
Matrix user_matrix(const Workload& work);

/// Rank r of the first half sends to rank r of the second, which then answers. With an odd number
/// of ranks the last has no partner.
Schedule pingpong(const Workload& work, int rank);
Matrix pingpong_messages(const Workload& work);
Demand pingpong_turn(const Workload& work, int turn);

/// Sends every message at once. One that no message answers is acknowledged, or its sender would
/// be timing a copy into a socket buffer.
Schedule send_at_once(const Matrix& messages, int ranks, int rank);
/// The messages, and the signals that go with them.
Demand pair_demand(const Matrix& messages, int ranks);

template <Matrix (*list)(const Workload&)>
Schedule schedule_of(const Workload& work, int rank) {
  return send_at_once(list(work), work.ranks, rank);
}

template <Matrix (*list)(const Workload&)>
Demand demand_of(const Workload& work) {
  return pair_demand(list(work), work.ranks);
}

}  // namespace crosstalk
