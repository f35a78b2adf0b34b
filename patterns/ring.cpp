#include "patterns/ring.hpp"

namespace crosstalk {
namespace {

/// Shards travel in slices, so that a rank passes one on while the next is still arriving and the
/// link does not idle between rounds.
Bytes slices_per_shard(const Workload& work) {
  constexpr Bytes smallest_slice = 128 * kibibyte;
  constexpr Bytes most_slices = 4;
  return std::clamp<Bytes>(work.size / work.ranks / smallest_slice, 1, most_slices);
}

/// The vector lies at offset 0. Partial sums land in a second copy behind it.
class RingBuilder {
 public:
  RingBuilder(const Workload& work, int rank)
      : vector_{0, work.size},
        ranks_(work.ranks),
        rank_(rank),
        next_((rank + 1) % ranks_),
        previous_((rank + ranks_ - 1) % ranks_),
        ready_(slices_per_shard(work)) {
    schedule_.buffer_size = work.size;
  }

  RingBuilder& reduce_scatter() {
    schedule_.buffer_size = 2 * vector_.size;
    for (int round = 0; round < ranks_ - 1; ++round)
      for (Bytes slice = 0; slice < ready_.size(); ++slice) {
        const Range out = slice_behind(round + 1, slice);
        const Range in = slice_behind(round + 2, slice);
        const Range landing = in.shifted(vector_.size);
        partial_sends_.push_back(
            schedule_.send(next_, out, out.offset + vector_.size, ready_[slice]));
        const StepId arrived = schedule_.receive(previous_, landing);
        ready_[slice] = {schedule_.reduce(in, landing.offset, {arrived})};
      }
    return *this;
  }

  RingBuilder& allgather() {
    for (int round = 0; round < ranks_ - 1; ++round)
      for (Bytes slice = 0; slice < ready_.size(); ++slice) {
        const Range out = slice_behind(round, slice);
        schedule_.send(next_, out, out.offset, ready_[slice]);
        // The finished slice replaces the partial sum that left in the same round of the first
        // half.
        Steps vacated;
        if (!partial_sends_.empty()) vacated = {partial_sends_[round * ready_.size() + slice]};
        ready_[slice] = {schedule_.receive(previous_, slice_behind(round + 1, slice), vacated)};
      }
    return *this;
  }

  Schedule ending_with(std::vector<Outcome> outcomes) {
    schedule_.outcomes = std::move(outcomes);
    return std::move(schedule_);
  }

 private:
  /// A slice of the shard whose owner is `distance` places before this rank.
  [[nodiscard]] Range slice_behind(int distance, Bytes slice) const {
    return vector_.part((rank_ + ranks_ - distance) % ranks_, ranks_).part(slice, ready_.size());
  }

  Range vector_;
  int ranks_;
  int rank_;
  int next_;
  int previous_;
  std::vector<Steps> ready_;  ///< for each slice, what its next send waits for
  Steps partial_sends_;
  Schedule schedule_;
};

/// In each pass a rank sends every shard but one, which is `skipped` places after its own.
Demand ring_demand(const Workload& work, std::initializer_list<int> skipped_in_each_pass) {
  Demand demand;
  for (int rank = 0; rank < work.ranks; ++rank) {
    Bytes bytes = 0;
    for (const int skipped : skipped_in_each_pass)
      bytes += work.size - Range{0, work.size}.part((rank + skipped) % work.ranks, work.ranks).size;
    demand.push_back({{rank}, {(rank + 1) % work.ranks}, bytes});
  }
  return demand;
}

}  // namespace

Schedule ring_reduce_scatter(const Workload& work, int rank) {
  const Range own = Range{0, work.size}.part(rank, work.ranks);
  return RingBuilder(work, rank)
      .reduce_scatter()
      .ending_with({{own, Outcome::all_ranks, own.offset}});
}

Schedule ring_allgather(const Workload& work, int rank) {
  std::vector<Outcome> outcomes;
  for (int owner = 0; owner < work.ranks; ++owner) {
    const Range shard = Range{0, work.size}.part(owner, work.ranks);
    outcomes.push_back({shard, owner, shard.offset});
  }
  return RingBuilder(work, rank).allgather().ending_with(std::move(outcomes));
}

Schedule ring_allreduce(const Workload& work, int rank) {
  return RingBuilder(work, rank)
      .reduce_scatter()
      .allgather()
      .ending_with({{{0, work.size}, Outcome::all_ranks, 0}});
}

Demand ring_reduce_scatter_demand(const Workload& work) { return ring_demand(work, {0}); }
Demand ring_allgather_demand(const Workload& work) { return ring_demand(work, {1}); }
Demand ring_allreduce_demand(const Workload& work) { return ring_demand(work, {0, 1}); }

}  // namespace crosstalk
