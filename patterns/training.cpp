#include "patterns/training.hpp"

#include <utility>

#include "patterns/direct.hpp"
#include "patterns/graph_traffic.hpp"
#include "patterns/ring.hpp"

namespace crosstalk {
namespace {

using Kind = Dimension::Kind;

/// Each `add_` function takes buffer space from the end, and the same amount on every rank.
Range reserve(Schedule& schedule, Bytes size) {
  schedule.buffer_size += size;
  return {schedule.buffer_size - size, size};
}

void add_ring(Schedule& schedule, const Dimension& dimension, RankSpan group, int rank) {
  RingBuilder ring(schedule, group, rank, reserve(schedule, dimension.size),
                   slices_of(dimension.size / group.count));
  for (int pass = 0; pass < dimension.repeats; ++pass) ring.allgather();
  ring.expect_gathered();
}

void add_chain(Schedule& schedule, const Dimension& dimension, RankSpan group, int rank) {
  const Range out = reserve(schedule, dimension.size);
  const Range forward = reserve(schedule, dimension.size);
  const Range backward = reserve(schedule, dimension.size);
  const auto exchange_with = [&](int peer, Range in, Range lands) {
    Steps previous;
    for (schedule.round = 0; std::cmp_less(schedule.round, dimension.repeats); ++schedule.round) {
      schedule.send(peer, out, lands.offset, previous);
      previous = {schedule.receive(peer, in, previous)};
    }
    schedule.outcomes.push_back({in, peer, out.offset});
  };
  const int stage = group.index_of(rank);
  if (stage > 0) exchange_with(group.at(stage - 1), forward, backward);
  if (stage + 1 < group.count) exchange_with(group.at(stage + 1), backward, forward);
}

void add_all_to_all(Schedule& schedule, const Dimension& dimension, RankSpan group, int rank) {
  const Range input = reserve(schedule, dimension.size);
  const Bytes slot = input.part(0, group.count).size;
  const Range landings = reserve(schedule, slot * group.count);
  const int place = group.index_of(rank);
  const Range own = input.part(place, group.count);
  Steps previous;
  for (int repeat = 0; repeat < dimension.repeats; ++repeat, ++schedule.round) {
    Steps arrivals;
    for (int distance = 1; distance < group.count; ++distance) {
      const int sender = (place + group.count - distance) % group.count;
      const int owner = (place + distance) % group.count;
      const Range in{landings.offset + sender * slot, own.size};
      arrivals.push_back(schedule.receive(group.at(sender), in, previous));
      if (repeat == 0) schedule.outcomes.push_back({in, group.at(sender), own.offset});
      schedule.send(group.at(owner), input.part(owner, group.count), landings.offset + place * slot,
                    previous);
    }
    previous = {schedule.join(std::move(arrivals))};
  }
}

void add_traffic(Demand& demand, const Dimension& dimension, RankSpan group) {
  if (dimension.kind == Kind::ring)
    return add_ring_traffic(demand, group, dimension.size, 0, dimension.repeats);
  if (dimension.kind == Kind::all_to_all)
    return add_shard_traffic(demand, group, dimension.size, dimension.repeats);
  for (int stage = 1; stage < group.count; ++stage) {
    const RankSpan earlier{group.at(stage - 1)};
    const RankSpan later{group.at(stage)};
    demand.push_back({earlier, later, dimension.size * dimension.repeats});
    demand.push_back({later, earlier, dimension.size * dimension.repeats});
  }
}

/// Calls `visit(dimension, group)` for each dimension in which `rank` has company.
template <class Visit>
void for_each_group_of(const Workload& work, int rank, Visit visit) {
  int stride = 1;
  for (const Dimension& dimension : work.dimensions) {
    const int place = rank / stride % dimension.degree;
    if (dimension.degree > 1)
      visit(dimension, RankSpan{rank - place * stride, dimension.degree, stride});
    stride *= dimension.degree;
  }
}

}  // namespace

Schedule training(const Workload& work, int rank) {
  if (work.graph) return graph_schedule(work, rank);
  Schedule schedule;
  for_each_group_of(work, rank, [&](const Dimension& dimension, RankSpan group) {
    schedule.round = 0;
    if (dimension.kind == Kind::ring) add_ring(schedule, dimension, group, rank);
    if (dimension.kind == Kind::chain) add_chain(schedule, dimension, group, rank);
    if (dimension.kind == Kind::all_to_all) add_all_to_all(schedule, dimension, group, rank);
  });
  return schedule;
}

Demand training_demand(const Workload& work) {
  if (work.graph) return graph_demand(work);
  Demand demand;
  for (int rank = 0; rank < work.ranks; ++rank)
    for_each_group_of(work, rank, [&](const Dimension& dimension, RankSpan group) {
      if (group.first == rank) add_traffic(demand, dimension, group);
    });
  return demand;
}

int training_rounds(const Workload& work) {
  if (work.graph) return graph_rounds(work);
  int most = 0;
  for_each_group_of(work, 0, [&](const Dimension& dimension, RankSpan group) {
    most = std::max(most, dimension.repeats * (dimension.kind == Kind::ring ? group.count - 1 : 1));
  });
  return most;
}

}  // namespace crosstalk
