#include <set>

#include "patterns/library.hpp"
#include "patterns/paper_run.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

constexpr int most_ranks_on_paper = 33;

/// Sparse and lopsided, with some pairs in both directions and some ranks left out.
Matrix random_matrix(int ranks, Bytes size) {
  Matrix matrix;
  for (int source = 0; source < ranks; ++source)
    for (int destination = 0; destination < ranks; ++destination) {
      const Seed draw = Seed(size).with(source).with(destination);
      if (source != destination && draw.below(ranks) == 0)
        matrix.push_back({source, destination, 1 + draw.with(0).below(size)});
    }
  return matrix;
}

Workload workload(int ranks, Bytes size) {
  return {ranks, size, Seed(7), std::make_shared<Matrix>(random_matrix(ranks, size))};
}

/// What each pattern must move and deliver, stated here without reference to its schedule.
struct Promise {
  Bytes moved = 0;      ///< over all ranks
  Bytes delivered = 0;  ///< result bytes, over all ranks
};

Promise promise_of(std::string_view name, const Workload& work) {
  const Bytes n = work.ranks;
  const Bytes size = work.size;
  if (name == "ring-allreduce") return {2 * (n - 1) * size, n * size};
  if (name == "ring-allgather") return {(n - 1) * size, n * size};
  if (name == "ring-reduce-scatter" || name == "reduce-scatter-incast")
    return {(n - 1) * size, size};
  Bytes moved = (n - 1) * size;
  if (name == "permutation") moved = n > 1 ? n * size : 0;
  if (name == "pingpong") moved = n / 2 * 2 * size;
  if (name == "matrix") {
    moved = 0;
    for (const Message& message : *work.matrix) moved += message.bytes;
  }
  return {moved, moved};
}

std::map<std::pair<int, int>, Bytes> pairs_of(const Demand& demand) {
  std::map<std::pair<int, int>, Bytes> pairs;
  for (const Traffic& traffic : demand)
    for (int from = traffic.senders.first; from < traffic.senders.end(); ++from)
      for (int to = traffic.receivers.first; to < traffic.receivers.end(); ++to)
        if (from != to && traffic.bytes > 0) pairs[{from, to}] += traffic.bytes;
  return pairs;
}

void expect_promised_traffic(const Pattern& pattern, const Workload& work, const PaperRun& run) {
  ASSERT_EQ(run.unfinished_steps(), 0) << "deadlock";
  auto moved = run.moved();
  std::erase_if(moved, [](const auto& pair) { return pair.second == 0; });
  EXPECT_EQ(moved, pairs_of(pattern.demand(work)));
  Promise found;
  for (const auto& pair : moved) found.moved += pair.second;
  for (int rank = 0; rank < work.ranks; ++rank)
    for (const Outcome& outcome : run.schedule(rank).outcomes)
      found.delivered += outcome.range.size;
  EXPECT_EQ(found.moved, promise_of(pattern.name, work).moved);
  EXPECT_EQ(found.delivered, promise_of(pattern.name, work).delivered);
}

void expect_right_cells(const Pattern& pattern, const Workload& work, const PaperRun& run) {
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

class OnPaper : public testing::TestWithParam<std::string_view> {
 protected:
  static void check(int ranks, Bytes size, bool moves_data) {
    SCOPED_TRACE(fmt::format("{} ranks, {} bytes", ranks, size));
    const Pattern& pattern = find_pattern(GetParam());
    const Workload work = workload(ranks, size);
    for (const auto sends : {PaperRun::Sends::land_at_once, PaperRun::Sends::wait_for_receive}) {
      const PaperRun run(pattern, work, sends, moves_data);
      expect_promised_traffic(pattern, work, run);
      if (moves_data) expect_right_cells(pattern, work, run);
    }
  }
};

TEST_P(OnPaper, DeliversTheRightResult) {
  for (int ranks = 1; ranks <= most_ranks_on_paper; ++ranks)
    for (const int size : {1, ranks + 1, 4 * ranks, 211}) check(ranks, size, true);
}

TEST_P(OnPaper, DeliversTheRightResultInSlices) { check(3, 1'200'007, true); }

TEST_P(OnPaper, MovesSizesAbove4GiB) {
  for (int ranks = 1; ranks <= most_ranks_on_paper; ++ranks)
    check(ranks, 150 * gibibyte + 7, false);
}

/// Otherwise a rank could finish iteration after iteration while its data, or another rank, lagged.
TEST_P(OnPaper, EveryRankHearsFromEveryOtherInTheEnd) {
  for (int ranks = 2; ranks <= most_ranks_on_paper; ++ranks) {
    const PaperRun run(find_pattern(GetParam()), workload(ranks, 100),
                       PaperRun::Sends::land_at_once, false);
    std::set<int> reached_from_first{0};
    std::set<int> reaching_first{0};
    for (int round = 0; round < ranks; ++round)
      for (const auto& [pair, bytes] : run.moved()) {
        if (reached_from_first.contains(pair.first)) reached_from_first.insert(pair.second);
        if (reaching_first.contains(pair.second)) reaching_first.insert(pair.first);
      }
    EXPECT_EQ(reached_from_first.size(), ranks);
    EXPECT_EQ(reaching_first.size(), ranks);
  }
}

std::vector<std::string_view> scheduled_patterns() {
  std::vector<std::string_view> names;
  for (const Pattern& pattern : all_patterns())
    if (!pattern.is_opaque()) names.push_back(pattern.name);
  return names;
}
INSTANTIATE_TEST_SUITE_P(Patterns, OnPaper, testing::ValuesIn(scheduled_patterns()));

TEST(Incast, TheSinkAcknowledgesOnlyWhatHasArrived) {
  const Schedule sink = find_pattern("incast").schedule(workload(4, 100), 0);
  int acknowledgements = 0;
  for (const Step& step : sink.steps) {
    if (step.kind != Step::Kind::send) continue;
    ASSERT_EQ(step.after.size(), 1);
    EXPECT_EQ(sink.steps[step.after[0]].peer, step.peer);
    EXPECT_EQ(sink.steps[step.after[0]].range.size, 100);
    ++acknowledgements;
  }
  EXPECT_EQ(acknowledgements, 3);
}

TEST(ReduceScatterIncast, AShardWaitsForTheOwnerOfTheOneBefore) {
  const Schedule last = find_pattern("reduce-scatter-incast").schedule(workload(5, 100), 4);
  std::vector<int> awaited;
  for (const Step& step : last.steps)
    if (step.kind == Step::Kind::send && step.range.size > 0)
      awaited.push_back(step.after.empty() ? -1 : last.steps[step.after[0]].peer);
  EXPECT_THAT(awaited, ElementsAre(-1, 0, 1, 2));
}

TEST(Permutation, DependsOnTheSeed) {
  const auto pairs = [](int seed) {
    return pairs_of(find_pattern("permutation").demand({16, 1, Seed(seed)}));
  };
  EXPECT_EQ(pairs(1), pairs(1));
  EXPECT_NE(pairs(1), pairs(2));
}

TEST(AllToAll, ItsDemandStaysShortAtAnyScale) {
  const Demand demand = find_pattern("all-to-all").demand({100'000, gibibyte});
  ASSERT_EQ(demand.size(), 2);
  EXPECT_EQ(demand[0].pairs() * demand[0].bytes + demand[1].pairs() * demand[1].bytes,
            99'999 * gibibyte);
}

TEST(BusBandwidth, FollowsNcclTests) {
  for (const char* name : {"ring-allreduce", "mpi:allreduce"})
    EXPECT_EQ(find_pattern(name).bus_factor(8), 1.75);
  for (const char* name : {"ring-reduce-scatter", "ring-allgather", "all-to-all", "mpi:alltoall"})
    EXPECT_EQ(find_pattern(name).bus_factor(8), 0.875);
}

TEST(Library, SizesThatOneCallCannotExpressAreRefused) {
  const auto check = [](const char* name, Bytes size) {
    return refusal([&] { check_library_size(find_pattern(name), {3, size}); });
  };
  EXPECT_THAT(check("mpi:allreduce", 1001), HasSubstr("use 1004"));
  EXPECT_THAT(check("mpi:allreduce", 8 * gibibyte), HasSubstr("under 8 GiB"));
  EXPECT_THAT(check("mpi:alltoall", 4 * gibibyte), HasSubstr("multiple of 3"));
  EXPECT_EQ(check("mpi:alltoall", 1001), "(accepted)");
  EXPECT_EQ(check("mpi:allgather", 9 * gibibyte), "(accepted)");
}

}  // namespace
}  // namespace crosstalk
