#include "patterns/rail_allreduce.hpp"

#include "patterns/ring.hpp"

namespace crosstalk {
namespace {

int hosts_of(const Workload& work) { return work.ranks / work.rails; }

Range segment_of(const Workload& work, int rail) {
  return Range{0, work.size}.part(rail, work.rails);
}

/// Neighbouring pieces of the ring, which cross the host as one message. They are either slices of
/// one shard, or whole shards.
struct Block {
  int first_distance;
  int last_distance;
  int first_slice;
  int last_slice;
  Steps sent;  ///< by the first stage, to each other rail in turn, which vacates its place
};

/// In the order in which the ring finishes them.
std::vector<Block> blocks_of(const Workload& work, int place, int slices) {
  constexpr Bytes most_large_copies = 16;
  const int hosts = hosts_of(work);
  const auto large_copies = static_cast<int>(
      std::clamp<Bytes>(work.size / work.rails / large_copy, 1, most_large_copies));
  const int pieces = work.has_few_copies ? (hosts * slices - 1) / large_copies + 1 : 1;
  std::vector<Block> blocks;
  for (int distance = 0; distance < hosts; distance = blocks.back().last_distance + 1) {
    // The own shard is summed last and finished first, and the segment wraps after `place`.
    const int limit = distance == 0 ? 0 : distance <= place ? place : hosts - 1;
    const int last = std::min(distance + (pieces - 1) / slices, limit);
    for (int slice = 0; slice < slices; slice += pieces)
      blocks.push_back({distance, last, slice, std::min(slice + pieces, slices) - 1});
  }
  return blocks;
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
    std::vector<Block> blocks = blocks_of(work_, first_local_ / work_.rails, slices_);
    for (const bool is_own_shard : {false, true})
      for (Block& block : blocks)
        if ((block.first_distance == 0) == is_own_shard) sum_in_host(block);
    ++schedule_.round;
    ring_.reduce_scatter(landing(rail_, rail_));
    const std::uint32_t first_finished = schedule_.round;
    ring_.allgather();
    for (const Block& block : blocks) {
      schedule_.round = first_finished + block.last_distance;
      share_in_host(block);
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

  template <class Visit>
  void for_each_piece(const Block& block, Visit visit) {
    for (int distance = block.first_distance; distance <= block.last_distance; ++distance)
      for (int slice = block.first_slice; slice <= block.last_slice; ++slice)
        visit(ring_.piece(distance, slice));
  }

  /// A shard that is further back lies lower.
  [[nodiscard]] Range locate(Range segment, const Block& block) const {
    const Bytes first = ring_.locate(segment, block.last_distance, block.first_slice).offset;
    return {first, ring_.locate(segment, block.first_distance, block.last_slice).end() - first};
  }

  void sum_in_host(Block& block) {
    const Range sum = locate(own_, block);
    for_each_other_rail([&](int rail) {
      const Range segment = segment_of(work_, rail);
      const Range out = locate(segment, block);
      block.sent.push_back(schedule_.send(first_local_ + rail, out,
                                          landing(rail, rail_) + out.offset - segment.offset));
      const Range in{landing(rail_, rail) + sum.offset - own_.offset, sum.size};
      const StepId added =
          schedule_.reduce(sum, in.offset, {schedule_.receive(first_local_ + rail, in)});
      for_each_piece(block, [&](RingBuilder::Piece& piece) { piece.filled.push_back(added); });
    });
  }

  void share_in_host(const Block& block) {
    const Range sum = locate(own_, block);
    Steps finished;
    for_each_piece(block, [&](const RingBuilder::Piece& piece) {
      finished.insert(finished.end(), piece.filled.begin(), piece.filled.end());
    });
    auto vacated = block.sent.begin();
    for_each_other_rail([&](int rail) {
      schedule_.send(first_local_ + rail, sum, sum.offset, finished);
      schedule_.receive(first_local_ + rail, locate(segment_of(work_, rail), block), {*vacated++});
    });
  }

  const Workload& work_;
  int rail_;
  int first_local_;
  int slices_;
  Range own_;
  Schedule schedule_;
  RingBuilder ring_;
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
