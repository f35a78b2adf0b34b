#include "patterns/rail_allreduce.hpp"

#include "patterns/ring.hpp"

namespace crosstalk {
namespace {

int hosts_of(const Workload& work) { return work.ranks / work.rails; }

Range segment_of(const Workload& work, int rail) {
  return Range{0, work.size}.part(rail, work.rails);
}

class RailAllreduce {
 public:
  RailAllreduce(const Workload& work, int rank)
      : work_(work),
        rail_(rank % work.rails),
        first_local_(rank - rail_),
        slices_(slices_of(work.size / work.ranks)),
        own_(segment_of(work, rail_)),
        schedule_{.buffer_size = landing(rail_, work.rails),
                  .outcomes = {{{0, work.size}, Outcome::all_ranks, 0}}},
        ring_(schedule_, {rail_, hosts_of(work), work.rails}, rank, own_, slices_) {}

  /// Each in-host stage takes the pieces in the order in which the ring does.
  Schedule build() && {
    const int hosts = hosts_of(work_);
    for (int distance = 1; distance <= hosts; ++distance)
      for (int slice = 0; slice < slices_; ++slice) sum_in_host(distance, slice);
    ++schedule_.round;
    ring_.reduce_scatter(landing(rail_, rail_));
    const std::uint32_t first_finished = schedule_.round;
    ring_.allgather();
    for (int distance = 0; distance < hosts; ++distance) {
      schedule_.round = first_finished + distance;
      for (int slice = 0; slice < slices_; ++slice) share_in_host(distance, slice);
    }
    return std::move(schedule_);
  }

 private:
  /// Where the owner of a segment keeps the copy from `sender`. Its own place takes the ring's.
  [[nodiscard]] Bytes landing(int owner, int sender) const {
    return work_.size + sender * segment_of(work_, owner).size;
  }

  template <class Visit>
  void for_each_other_rail(Visit visit) const {
    for (int step = 1; step < work_.rails; ++step) visit((rail_ + step) % work_.rails);
  }

  [[nodiscard]] std::size_t send_slot(int rail, int distance, int slice) const {
    const std::size_t turn = (distance + hosts_of(work_) - 1) % hosts_of(work_);
    const int step = (rail + work_.rails - rail_) % work_.rails;
    return (turn * slices_ + slice) * (work_.rails - 1) + step - 1;
  }

  void sum_in_host(int distance, int slice) {
    const Range sum = ring_.locate(own_, distance, slice);
    for_each_other_rail([&](int rail) {
      const Range segment = segment_of(work_, rail);
      const Range out = ring_.locate(segment, distance, slice);
      sent_.push_back(schedule_.send(first_local_ + rail, out,
                                     landing(rail, rail_) + out.offset - segment.offset));
      const Range in{landing(rail_, rail) + sum.offset - own_.offset, sum.size};
      const StepId arrived = schedule_.receive(first_local_ + rail, in);
      ring_.piece(distance, slice).filled.push_back(schedule_.reduce(sum, in.offset, {arrived}));
    });
  }

  void share_in_host(int distance, int slice) {
    const Range sum = ring_.locate(own_, distance, slice);
    for_each_other_rail([&](int rail) {
      schedule_.send(first_local_ + rail, sum, sum.offset, ring_.piece(distance, slice).filled);
      schedule_.receive(first_local_ + rail, ring_.locate(segment_of(work_, rail), distance, slice),
                        {sent_[send_slot(rail, distance, slice)]});
    });
  }

  const Workload& work_;
  int rail_;
  int first_local_;
  int slices_;
  Range own_;
  Schedule schedule_;
  RingBuilder ring_;
  Steps sent_;  ///< the first stage's sends, each of which vacates a piece
};

}  // namespace

Schedule rail_allreduce(const Workload& work, int rank) {
  return RailAllreduce(work, rank).build();
}

Demand rail_allreduce_demand(const Workload& work) {
  Demand demand;
  for (int rail = 0; rail < work.rails; ++rail)
    add_ring_traffic(demand, {rail, hosts_of(work), work.rails}, segment_of(work, rail).size, 1, 1);
  // Two ranks of a host exchange one segment of each, and the first segments are a byte longer.
  const int longer = static_cast<int>(work.size % work.rails);
  const Bytes both = work.size / work.rails * 2;
  for (int first = 0; first < work.ranks && work.rails > 1; first += work.rails) {
    const RankSpan low{first, longer};
    const RankSpan high{first + longer, work.rails - longer};
    for (const Traffic& traffic : {Traffic{low, low, both + 2}, Traffic{low, high, both + 1},
                                   Traffic{high, low, both + 1}, Traffic{high, high, both}})
      if (traffic.pairs() > 0) demand.push_back(traffic);
  }
  return demand;
}

int rail_allreduce_rounds(const Workload& work) {
  return 2 * (hosts_of(work) - 1) + (work.rails > 1 ? 2 : 0);
}

}  // namespace crosstalk
