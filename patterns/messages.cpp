#include "patterns/messages.hpp"

#include <map>
#include <numeric>
#include <set>

#include "core/disjoint_sets.hpp"

namespace crosstalk {
namespace {

/// The lowest rank of each group that the messages connect.
std::vector<int> group_leaders(const Matrix& messages, int ranks) {
  DisjointSets groups(ranks);
  for (const Message& message : messages) {
    const int one = groups.find(message.source);
    const int other = groups.find(message.destination);
    groups.join(std::min(one, other), std::max(one, other));
  }
  std::vector<int> leaders;
  for (int rank = 0; rank < ranks; ++rank)
    if (groups.find(rank) == rank) leaders.push_back(rank);
  return leaders;
}

/// Groups that exchange no data would drift apart without limit, and would not be one job. So
/// their leaders form a tree, and tell their neighbours in it when they begin an iteration.
void keep_groups_in_step(Schedule& schedule, const Matrix& messages, int ranks, int rank) {
  const std::vector<int> leaders = group_leaders(messages, ranks);
  const auto place = std::ranges::find(leaders, rank) - leaders.begin();
  if (place == std::ssize(leaders)) return;
  schedule.round = 0;
  for (const auto neighbour : {(place + 1) / 2 - 1, 2 * place + 1, 2 * place + 2}) {
    if (neighbour < 0 || neighbour >= std::ssize(leaders)) continue;
    schedule.signal(leaders[neighbour]);
    schedule.await_signal(leaders[neighbour]);
  }
}

/// A message's offsets at its two ends. A rank keeps its messages side by side, in list order.
struct Placed {
  Message message;
  Bytes source_offset;
  Bytes destination_offset;
};

std::vector<Placed> messages_touching(const Matrix& messages, int ranks, int rank) {
  std::vector<Bytes> used(ranks);
  std::vector<Placed> placed;
  for (const Message& message : messages) {
    if (message.source == rank || message.destination == rank)
      placed.push_back({message, used[message.source], used[message.destination]});
    used[message.source] += message.bytes;
    used[message.destination] += message.bytes;
  }
  return placed;
}

}  // namespace

Matrix incast(const Workload& work) {
  Matrix messages;
  for (int rank = 1; rank < work.ranks; ++rank) messages.push_back({rank, 0, work.size});
  return messages;
}

Matrix broadcast(const Workload& work) {
  Matrix messages = incast(work);
  for (Message& message : messages) std::swap(message.source, message.destination);
  return messages;
}

Matrix permutation(const Workload& work) {
  if (work.ranks < 2) return {};
  std::vector<int> cycle(work.ranks);
  std::iota(cycle.begin(), cycle.end(), 0);
  shuffle(cycle, work.seed);
  Matrix messages;
  for (int i = 0; i < work.ranks; ++i)
    messages.push_back({cycle[i], cycle[(i + 1) % work.ranks], work.size});
  return messages;
}

Matrix pipeline(const Workload& work) {
  Matrix messages;
  for (int rank = 1; rank < work.ranks; ++rank) messages.push_back({rank - 1, rank, work.size});
  return messages;
}

Matrix user_matrix(const Workload& work) { return *work.matrix; }

Matrix pingpong_messages(const Workload& work) {
  const int pairs = work.ranks / 2;
  Matrix messages;
  for (int rank = 0; rank < pairs; ++rank) {
    messages.push_back({rank, rank + pairs, work.size});
    messages.push_back({rank + pairs, rank, work.size});
  }
  return messages;
}

Demand pingpong_turn(const Workload& work, int turn) {
  Demand demand;
  for (const Message& message : pingpong_messages(work))
    if ((message.source < message.destination) == (turn == 0))
      demand.push_back({{message.source}, {message.destination}, message.bytes});
  return demand;
}

Schedule pingpong(const Workload& work, int rank) {
  const int pairs = work.ranks / 2;
  const Range out{0, work.size};
  const Range in = out.shifted(work.size);
  Schedule schedule{.buffer_size = in.end()};
  if (rank < pairs) {
    schedule.send(rank + pairs, out, in.offset);
    ++schedule.round;
    schedule.receive(rank + pairs, in);
    schedule.outcomes.push_back({in, rank + pairs, out.offset});
  } else if (rank < 2 * pairs) {
    const StepId arrived = schedule.receive(rank - pairs, in);
    ++schedule.round;
    schedule.send(rank - pairs, out, in.offset, {arrived});
    schedule.outcomes.push_back({in, rank - pairs, out.offset});
  }
  keep_groups_in_step(schedule, pingpong_messages(work), work.ranks, rank);
  return schedule;
}

Schedule send_at_once(const Matrix& messages, int ranks, int rank) {
  Schedule schedule;
  std::set<int> targets;
  std::map<int, StepId> arrival_from;
  for (const Placed& placed : messages_touching(messages, ranks, rank)) {
    const Message& message = placed.message;
    if (message.source == rank) {
      schedule.send(message.destination, {placed.source_offset, message.bytes},
                    placed.destination_offset);
      targets.insert(message.destination);
    } else {
      const Range landing{placed.destination_offset, message.bytes};
      arrival_from[message.source] = schedule.receive(message.source, landing);
      schedule.outcomes.push_back({landing, message.source, placed.source_offset});
    }
    schedule.buffer_size += message.bytes;
  }
  ++schedule.round;
  for (const int target : targets)
    if (!arrival_from.contains(target)) schedule.await_signal(target);
  for (const auto& [source, arrival] : arrival_from)
    if (!targets.contains(source)) schedule.signal(source, {arrival});
  keep_groups_in_step(schedule, messages, ranks, rank);
  return schedule;
}

Demand pair_demand(const Matrix& messages, int ranks) {
  Demand demand;
  for (const Message& message : messages) {
    demand.push_back({{message.source}, {message.destination}, message.bytes});
    demand.push_back({{message.destination}, {message.source}, 0});
  }
  const std::vector<int> leaders = group_leaders(messages, ranks);
  for (std::size_t place = 1; place < leaders.size(); ++place) {
    const RankSpan parent{leaders[(place - 1) / 2]};
    demand.push_back({{leaders[place]}, parent, 0});
    demand.push_back({parent, {leaders[place]}, 0});
  }
  return demand;
}

}  // namespace crosstalk
