#include <set>

#include "patterns/library.hpp"
#include "patterns/paper_checks.hpp"
#include "patterns/rail_routing.hpp"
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

/// The largest divisor of `count` that is at most `most`.
int divisor(int count, int most) {
  while (count % most != 0) --most;
  return most;
}

Workload workload(int ranks, Bytes size) {
  using Kind = Dimension::Kind;
  const int experts = divisor(ranks, 3);
  const int stages = divisor(ranks / experts, 3);
  return {ranks,
          size,
          Seed(7),
          std::make_shared<Matrix>(random_matrix(ranks, size)),
          divisor(ranks, 4),
          {{"pp", Kind::chain, stages, size, 3},
           {"ep", Kind::all_to_all, experts, size, 2},
           {"dp", Kind::ring, ranks / experts / stages, size, 2}}};
}

/// What each pattern must move and deliver, stated here without reference to its schedule.
struct Promise {
  Bytes moved = 0;      ///< over all ranks
  Bytes delivered = 0;  ///< result bytes, over all ranks
};

Promise promise_of_training(const Workload& work) {
  Promise promise;
  for (const Dimension& dimension : work.dimensions) {
    const Bytes groups = work.ranks / dimension.degree;
    const Bytes once = groups * (dimension.degree - 1) * dimension.size *
                       (dimension.kind == Dimension::Kind::chain ? 2 : 1);
    const bool keeps_own = dimension.kind == Dimension::Kind::ring && dimension.degree > 1;
    promise.moved += once * dimension.repeats;
    promise.delivered += once + (keeps_own ? groups * dimension.size : 0);
  }
  return promise;
}

Promise promise_of(std::string_view name, const Workload& work) {
  const Bytes n = work.ranks;
  const Bytes size = work.size;
  if (name == "training") return promise_of_training(work);
  if (name == "ring-allreduce" || name == "rail-allreduce") return {2 * (n - 1) * size, n * size};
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

void expect_promised_traffic(const Pattern& pattern, const Workload& work, const PaperRun& run) {
  ASSERT_EQ(run.unfinished_steps(), 0) << "deadlock";
  EXPECT_EQ(run.moved(), pairs_of(pattern.demand(work), true));
  Promise found;
  for (const auto& pair : run.moved()) found.moved += pair.second;
  for (int rank = 0; rank < work.ranks; ++rank)
    for (const Outcome& outcome : run.schedule(rank).outcomes)
      found.delivered += outcome.range.size;
  EXPECT_EQ(found.moved, promise_of(pattern.name, work).moved);
  EXPECT_EQ(found.delivered, promise_of(pattern.name, work).delivered);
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

  /// Positions are dealt to hosts and rails at random, so that every pattern has to forward.
  static void check_by_rail(int hosts, int rails, Bytes size) {
    SCOPED_TRACE(fmt::format("{} hosts, {} rails, {} bytes", hosts, rails, size));
    const Pattern& pattern = find_pattern(GetParam());
    const Workload work = workload(hosts * rails, size);
    std::vector<RailMap::Spot> spots(work.ranks);
    for (int rank = 0; rank < work.ranks; ++rank) spots[rank] = {rank / rails, rank % rails};
    shuffle(spots, Seed(size));
    const RailMap map(spots);
    const auto direct = [&](int rank) { return pattern.schedule(work, rank); };
    Bytes between_hosts = 0;
    for (const auto& [pair, bytes] : pairs_of(pattern.demand(work)))
      if (spots[pair.first].host != spots[pair.second].host) between_hosts += bytes;

    for (const auto sends : {PaperRun::Sends::land_at_once, PaperRun::Sends::wait_for_receive}) {
      const PaperRun run([&](int rank) { return route_by_rail(map, direct, rank); }, work, sends,
                         true);
      ASSERT_EQ(run.unfinished_steps(), 0) << "deadlock";
      expect_right_cells(pattern, work, run);
      Bytes on_rails = 0;
      for (const auto& [pair, bytes] : run.moved()) {
        if (spots[pair.first].host == spots[pair.second].host) continue;
        ASSERT_EQ(spots[pair.first].rail, spots[pair.second].rail);
        on_rails += bytes;
      }
      EXPECT_EQ(on_rails, between_hosts);
    }
  }
};

TEST_P(OnPaper, DeliversTheRightResult) {
  for (int ranks = 1; ranks <= most_ranks_on_paper; ++ranks)
    for (const int size : {1, ranks + 1, 4 * ranks, 211}) check(ranks, size, true);
}

TEST_P(OnPaper, DeliversTheRightResultInSlices) { check(3, 1'200'007, true); }

TEST_P(OnPaper, DeliversTheRightResultWithoutChangingRails) {
  for (int hosts = 1; hosts <= 5; ++hosts)
    for (int rails = 1; rails <= 4; ++rails)
      for (const int size : {1, 37, 211}) check_by_rail(hosts, rails, size);
  check_by_rail(2, 2, 1'100'007);
}

TEST_P(OnPaper, HasTheRoundsAndTurnsThatItClaims) {
  const Pattern& pattern = find_pattern(GetParam());
  const Workload work = workload(24, 1000);
  std::set<std::uint32_t> rounds;
  for (int rank = 0; rank < work.ranks; ++rank)
    for (const Step& step : pattern.schedule(work, rank).steps) rounds.insert(step.round);
  EXPECT_EQ(rounds.size(), pattern.rounds(work));
  if (pattern.turns == nullptr) return;
  Demand all_turns;
  for (int turn = 0; turn < pattern.turns(work); ++turn)
    for (const Traffic& traffic : pattern.turn_demand(work, turn)) all_turns.push_back(traffic);
  EXPECT_EQ(pairs_of(all_turns), pairs_of(pattern.demand(work)));
}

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

TEST(RailAllreduce, DeliversTheRightResultInFewCopies) {
  const Pattern& pattern = find_pattern("rail-allreduce");
  const auto check = [&](int hosts, Bytes size, bool moves_data) {
    SCOPED_TRACE(fmt::format("{} hosts, {} bytes", hosts, size));
    const Workload work{.ranks = 2 * hosts, .size = size, .rails = 2, .has_few_copies = true};
    for (const auto sends : {PaperRun::Sends::land_at_once, PaperRun::Sends::wait_for_receive}) {
      const PaperRun run(pattern, work, sends, moves_data);
      expect_promised_traffic(pattern, work, run);
      if (moves_data) expect_right_cells(pattern, work, run);
    }
  };
  for (int hosts = 1; hosts <= 19; ++hosts) {
    check(hosts, 211, true);
    for (const Bytes size : {17 * mebibyte + 1, 50 * mebibyte + 3, gibibyte + 5})
      check(hosts, size, false);
  }
  check(2, 1'200'007, true);
}

std::vector<std::string_view> scheduled_patterns() {
  std::vector<std::string_view> names;
  for (const Pattern& pattern : all_patterns())
    if (!pattern.is_opaque() && !pattern.needs_graph()) names.push_back(pattern.name);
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

TEST(RailAllreduce, EveryRailCarriesItsShareAndNothingChangesRails) {
  const Workload work{.ranks = 32, .size = 3200, .rails = 8};
  int between_hosts = 0;
  for (const auto& [pair, bytes] : pairs_of(find_pattern("rail-allreduce").demand(work))) {
    if (pair.first / 8 == pair.second / 8) continue;
    EXPECT_EQ(pair.second, (pair.first + 8) % 32);
    EXPECT_EQ(bytes, 2 * 3 * 3200 / 32);
    ++between_hosts;
  }
  EXPECT_EQ(between_hosts, 32);
}

TEST(RailRouting, AForwarderPassesOnEachChunkAsItArrives) {
  const Workload work{.ranks = 4, .matrix = std::make_shared<Matrix>(Matrix{{0, 3, 8 * mebibyte}})};
  const auto direct = [&](int rank) { return find_pattern("matrix").schedule(work, rank); };
  const Schedule forwarder = route_by_rail(RailMap({{0, 0}, {0, 1}, {1, 0}, {1, 1}}), direct, 1);
  int chunks = 0;
  for (const Step& step : forwarder.steps) {
    if (step.kind != Step::Kind::send || step.range.size == 0) continue;
    EXPECT_EQ(step.peer, 3);
    ASSERT_EQ(step.after.size(), 1);
    EXPECT_EQ(forwarder.steps[step.after[0]].range.size, mebibyte);
    ++chunks;
  }
  EXPECT_EQ(chunks, 8);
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

TEST(PatternTraits, AgreeWithTheNamesThatUsersType) {
  for (const Pattern& pattern : all_patterns()) {
    SCOPED_TRACE(pattern.name);
    EXPECT_EQ(pattern.is_ring, pattern.name.starts_with("ring-"));
    EXPECT_EQ(pattern.library,
              pattern.is_opaque() ? pattern.name.substr(0, pattern.name.find(':')) : "");
  }
}

TEST(PatternTraits, RanksThatAreLoadedEvenlySendTheSame) {
  int checked = 0;
  for (const Pattern& pattern : all_patterns()) {
    if (!pattern.loads_ranks_evenly) continue;
    std::vector<Bytes> sent(8);
    for (const Traffic& traffic : pattern.demand({8, mebibyte}))
      traffic.for_each_pair([&](int from, int /*to*/) { sent[from] += traffic.bytes; });
    EXPECT_THAT(sent, testing::Each(AllOf(sent.front(), testing::Gt(0)))) << pattern.name;
    ++checked;
  }
  EXPECT_EQ(checked, 5);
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
  EXPECT_EQ(check("nccl:allreduce", 8 * gibibyte), "(accepted)");
  EXPECT_EQ(check("mpi:alltoall", 1001), "(accepted)");
  EXPECT_EQ(check("mpi:allgather", 9 * gibibyte), "(accepted)");
}

}  // namespace
}  // namespace crosstalk
