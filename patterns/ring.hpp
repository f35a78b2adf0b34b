#pragma once

#include "patterns/pattern.hpp"

// Collectives in which each rank sends only to the next. Rank r owns shard r.
namespace crosstalk {

Schedule ring_reduce_scatter(const Workload& work, int rank);
Schedule ring_allgather(const Workload& work, int rank);
Schedule ring_allreduce(const Workload& work, int rank);

Demand ring_reduce_scatter_demand(const Workload& work);
Demand ring_allgather_demand(const Workload& work);
Demand ring_allreduce_demand(const Workload& work);

/// Adds the traffic of so many passes of each kind over a vector of `size`.
void add_ring_traffic(Demand& demand, RankSpan ring, Bytes size, Bytes reduce_scatters,
                      Bytes allgathers);

/// Shards travel in slices, so that a rank passes one on while the next is still arriving and the
/// link does not idle between rounds.
int slices_of(Bytes shard);

/// Adds one member's passes round a ring to its schedule, from the schedule's present round on.
/// The vector lies at the same offset in every member's buffer.
class RingBuilder {
 public:
  /// A slice of a shard, as this member holds it.
  struct Piece {
    Steps filled;   ///< what must end before it is read
    Steps vacated;  ///< what must end before it is overwritten
  };

  RingBuilder(Schedule& schedule, RankSpan ring, int rank, Range vector, int slices);

  /// Moves only the first `used` bytes of each shard, and begins when `start` has ended.
  void narrow(Bytes used, StepId start);

  /// Partial sums land in a second copy of the vector, which begins at `landing`.
  void reduce_scatter(Bytes landing);
  void allgather();
  /// Records that every shard ends up holding its owner's bytes.
  void expect_gathered();

  /// Where, in `vector`, a slice of the shard lies whose owner is `distance` places back.
  [[nodiscard]] Range locate(Range vector, int distance, int slice) const;
  Piece& piece(int distance, int slice) {
    return pieces_[distance % ring_.count * slices_ + slice];
  }

 private:
  [[nodiscard]] int member_behind(int distance) const;
  void pass_on(int distance, int slice, Bytes shift);

  Schedule& schedule_;
  RankSpan ring_;
  int place_;
  Range vector_;
  int slices_;
  Bytes used_ = largest_size;
  std::vector<Piece> pieces_;
};

}  // namespace crosstalk
