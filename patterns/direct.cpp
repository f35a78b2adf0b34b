#include "patterns/direct.hpp"

namespace crosstalk {
namespace {

Range shard_of(const Workload& work, int owner) {
  return Range{0, work.size}.part(owner, work.ranks);
}

Schedule with_landing_places(const Workload& work, int rank) {
  return {.buffer_size = landing_place(work, shard_of(work, rank), work.ranks - 1).end()};
}

StepId send_shard(Schedule& schedule, const Workload& work, int rank, int owner, Steps after) {
  const Range shard = shard_of(work, owner);
  return schedule.send(owner, shard, landing_place(work, shard, rank).offset, std::move(after));
}

/// The owner's turn. Gives the step that ends it.
StepId collect_shard(Schedule& schedule, const Workload& work, int rank) {
  const Range own = shard_of(work, rank);
  Steps arrivals;
  for (int sender = 0; sender < work.ranks; ++sender) {
    if (sender == rank) continue;
    const Range landing = landing_place(work, own, sender);
    arrivals.push_back(schedule.receive(sender, landing));
    schedule.reduce(own, landing.offset, {arrivals.back()});
  }
  const StepId complete = schedule.join(std::move(arrivals));
  ++schedule.round;
  for (int sender = 0; sender < work.ranks; ++sender)
    if (sender != rank) schedule.signal(sender, {complete});
  schedule.outcomes.push_back({own, Outcome::all_ranks, own.offset});
  return complete;
}

}  // namespace

Schedule all_to_all(const Workload& work, int rank) {
  Schedule schedule = with_landing_places(work, rank);
  const Range own = shard_of(work, rank);
  // Each rank begins with its own neighbour, so that no rank is everyone's first target.
  for (int distance = 1; distance < work.ranks; ++distance) {
    const int sender = (rank + work.ranks - distance) % work.ranks;
    schedule.receive(sender, landing_place(work, own, sender));
    schedule.outcomes.push_back({landing_place(work, own, sender), sender, own.offset});
    send_shard(schedule, work, rank, (rank + distance) % work.ranks, {});
  }
  return schedule;
}

Schedule reduce_scatter_incast(const Workload& work, int rank) {
  Schedule schedule = with_landing_places(work, rank);
  Steps previous_turn;
  for (int owner = 0; owner < work.ranks; ++owner) {
    schedule.round = 2 * owner;
    if (owner == rank) {
      previous_turn = {collect_shard(schedule, work, rank)};
    } else {
      send_shard(schedule, work, rank, owner, previous_turn);
      ++schedule.round;
      previous_turn = {schedule.await_signal(owner)};
    }
  }
  return schedule;
}

void add_shard_traffic(Demand& demand, RankSpan group, Bytes size, Bytes repeats) {
  const int longer = static_cast<int>(size % group.count);
  const Bytes shard = size / group.count;
  if (longer > 0)
    demand.push_back({group, {group.first, longer, group.stride}, (shard + 1) * repeats});
  demand.push_back(
      {group, {group.at(longer), group.count - longer, group.stride}, shard * repeats});
}

Demand shard_to_owner_demand(const Workload& work) {
  Demand demand;
  add_shard_traffic(demand, {0, work.ranks}, work.size, 1);
  return demand;
}

Demand reduce_scatter_incast_turn(const Workload& work, int owner) {
  return {{{0, work.ranks}, {owner}, shard_of(work, owner).size}};
}

}  // namespace crosstalk
