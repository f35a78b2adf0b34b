#include "patterns/ring.hpp"

namespace crosstalk {
namespace {

/// The ring of all ranks, with the vector at offset 0.
RingBuilder whole_ring(Schedule& schedule, const Workload& work, int rank) {
  return {schedule, {0, work.ranks}, rank, {0, work.size}, slices_of(work.size / work.ranks)};
}

Demand ring_demand(const Workload& work, Bytes reduce_scatters, Bytes allgathers) {
  Demand demand;
  add_ring_traffic(demand, {0, work.ranks}, work.size, reduce_scatters, allgathers);
  return demand;
}

}  // namespace

int slices_of(Bytes shard) {
  constexpr Bytes smallest_slice = 128 * kibibyte;
  constexpr Bytes most_slices = 4;
  return static_cast<int>(std::clamp<Bytes>(shard / smallest_slice, 1, most_slices));
}

RingBuilder::RingBuilder(Schedule& schedule, RankSpan ring, int rank, Range vector, int slices)
    : schedule_(schedule),
      ring_(ring),
      place_(ring.index_of(rank)),
      vector_(vector),
      slices_(slices),
      pieces_(static_cast<std::size_t>(ring.count) * slices) {}

int RingBuilder::member_behind(int distance) const {
  return ring_.at((place_ + ring_.count - distance) % ring_.count);
}

Range RingBuilder::locate(Range vector, int distance, int slice) const {
  const Range shard = vector.part(ring_.index_of(member_behind(distance)), ring_.count);
  return Range{shard.offset, std::min(shard.size, used_)}.part(slice, slices_);
}

void RingBuilder::narrow(Bytes used, StepId start) {
  used_ = used;
  for (Piece& each : pieces_) each = {{start}, {start}};
}

void RingBuilder::pass_on(int distance, int slice, Bytes shift) {
  const Range out = locate(vector_, distance, slice);
  Piece& held = piece(distance, slice);
  held.vacated = {schedule_.send(member_behind(-1), out, out.offset + shift, held.filled)};
}

void RingBuilder::reduce_scatter(Bytes landing) {
  const Bytes shift = landing - vector_.offset;
  for (int round = 0; round < ring_.count - 1; ++round, ++schedule_.round)
    for (int slice = 0; slice < slices_; ++slice) {
      pass_on(round + 1, slice, shift);
      const Range in = locate(vector_, round + 2, slice);
      Steps& filled = piece(round + 2, slice).filled;
      filled.push_back(schedule_.receive(member_behind(1), in.shifted(shift)));
      filled = {schedule_.reduce(in, in.offset + shift, filled)};
    }
}

void RingBuilder::allgather() {
  for (int round = 0; round < ring_.count - 1; ++round, ++schedule_.round)
    for (int slice = 0; slice < slices_; ++slice) {
      pass_on(round, slice, 0);
      Piece& in = piece(round + 1, slice);
      in.filled = {
          schedule_.receive(member_behind(1), locate(vector_, round + 1, slice), in.vacated)};
      in.vacated = in.filled;
    }
}

void RingBuilder::expect_gathered() {
  for (int owner = 0; owner < ring_.count; ++owner) {
    const Range shard = vector_.part(owner, ring_.count);
    schedule_.outcomes.push_back({shard, ring_.at(owner), shard.offset});
  }
}

void add_ring_traffic(Demand& demand, RankSpan ring, Bytes size, Bytes reduce_scatters,
                      Bytes allgathers) {
  const auto all_but = [&](int owner) {
    return size - Range{0, size}.part(owner, ring.count).size;
  };
  for (int place = 0; place < ring.count && ring.count > 1; ++place) {
    const int next = (place + 1) % ring.count;
    demand.push_back({{ring.at(place)},
                      {ring.at(next)},
                      reduce_scatters * all_but(place) + allgathers * all_but(next)});
  }
}

Schedule ring_reduce_scatter(const Workload& work, int rank) {
  const Range own = Range{0, work.size}.part(rank, work.ranks);
  Schedule schedule{.buffer_size = 2 * work.size,
                    .outcomes = {{own, Outcome::all_ranks, own.offset}}};
  whole_ring(schedule, work, rank).reduce_scatter(work.size);
  return schedule;
}

Schedule ring_allgather(const Workload& work, int rank) {
  Schedule schedule{.buffer_size = work.size};
  RingBuilder ring = whole_ring(schedule, work, rank);
  ring.allgather();
  ring.expect_gathered();
  return schedule;
}

Schedule ring_allreduce(const Workload& work, int rank) {
  Schedule schedule{.buffer_size = 2 * work.size,
                    .outcomes = {{{0, work.size}, Outcome::all_ranks, 0}}};
  RingBuilder ring = whole_ring(schedule, work, rank);
  ring.reduce_scatter(work.size);
  ring.allgather();
  return schedule;
}

Demand ring_reduce_scatter_demand(const Workload& work) { return ring_demand(work, 1, 0); }
Demand ring_allgather_demand(const Workload& work) { return ring_demand(work, 0, 1); }
Demand ring_allreduce_demand(const Workload& work) { return ring_demand(work, 1, 1); }

}  // namespace crosstalk
