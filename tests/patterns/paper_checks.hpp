#pragma once

#include "patterns/paper_run.hpp"
#include "support/helpers.hpp"

namespace crosstalk {

inline std::map<std::pair<int, int>, Bytes> pairs_of(const Demand& demand,
                                                     bool with_signals = false) {
  std::map<std::pair<int, int>, Bytes> pairs;
  for (const Traffic& traffic : demand)
    traffic.for_each_pair([&](int from, int to) {
      if (traffic.bytes > 0 || with_signals) pairs[{from, to}] += traffic.bytes;
    });
  return pairs;
}

inline void expect_right_cells(const Pattern& pattern, const Workload& work, const PaperRun& run) {
  std::vector<std::uint64_t> sums(pattern.reduces ? work.size : 0);
  for (int rank = 0; rank < work.ranks; ++rank)
    for (Bytes i = 0; i < sums.size(); ++i) sums[i] += PaperRun::initial(rank, i);
  for (int rank = 0; rank < work.ranks; ++rank)
    for (const Outcome& outcome : run.schedule(rank).outcomes) {
      ASSERT_EQ(outcome.from == Outcome::all_ranks, pattern.reduces);
      for (Bytes i = 0; i < outcome.range.size; ++i)
        ASSERT_EQ(run.cells(rank).at(outcome.range.offset + i),
                  pattern.reduces ? sums.at(outcome.origin + i)
                                  : PaperRun::initial(outcome.from, outcome.origin + i))
            << "rank " << rank << ", byte " << outcome.range.offset + i;
    }
}

}  // namespace crosstalk
