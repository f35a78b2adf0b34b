#include "patterns/paper_checks.hpp"
#include "patterns/rail_routing.hpp"
#include "patterns/steps/inference.hpp"
#include "patterns/steps/replay.hpp"
#include "patterns/steps/training_step.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;
using enum Dimension::Kind;

Workload with_graph(StepGraph graph) {
  return {.ranks = graph.ranks,
          .size = 1,
          .seed = Seed(3),
          .graph = std::make_shared<StepGraph>(std::move(graph))};
}

PaperRun on_paper(const Workload& work) {
  return {find_pattern("replay"), work, PaperRun::Sends::land_at_once, false};
}

Bytes all_moved(const Workload& work) {
  Bytes moved = 0;
  for (const auto& pair : pairs_of(find_pattern("replay").demand(work))) moved += pair.second;
  return moved;
}

/// Directly, and forwarded between rails that are dealt at random.
void expect_right_on_paper(const Workload& work, int rails) {
  const Pattern& pattern = find_pattern("replay");
  std::vector<RailMap::Spot> spots(work.ranks);
  for (int rank = 0; rank < work.ranks; ++rank) spots[rank] = {rank / rails, rank % rails};
  shuffle(spots, Seed(work.ranks));
  const RailMap map(spots);
  const auto direct = [&](int rank) { return pattern.schedule(work, rank); };
  for (const auto sends : {PaperRun::Sends::land_at_once, PaperRun::Sends::wait_for_receive}) {
    const PaperRun run(pattern, work, sends, true);
    ASSERT_EQ(run.unfinished_steps(), 0) << "deadlock";
    EXPECT_EQ(run.moved(), pairs_of(pattern.demand(work), true));
    expect_right_cells(pattern, work, run);
    std::set<int> checked;
    for (int rank = 0; rank < work.ranks; ++rank)
      for (const Outcome& outcome : run.schedule(rank).outcomes)
        checked.insert(rank * work.ranks + outcome.from);
    for (const auto& [pair, bytes] : pairs_of(pattern.demand(work)))
      EXPECT_TRUE(checked.contains(pair.second * work.ranks + pair.first))
          << "a flow goes unchecked";
    const PaperRun forwarded([&](int rank) { return route_by_rail(map, direct, rank); }, work,
                             sends, true);
    ASSERT_EQ(forwarded.unfinished_steps(), 0) << "deadlock between rails";
    expect_right_cells(pattern, work, forwarded);
  }
}

TEST(TrainingStep, APipelineIdlesForItsBubble) {
  for (const auto schedule : {PipelineSchedule::gpipe, PipelineSchedule::one_forward_one_backward})
    for (const int stages : {2, 4, 7})
      for (const int microbatches : {1, 3, 16}) {
        const Workload work = with_graph(
            training_graph({{{"pp", chain, stages, 100, microbatches}, {"dp", ring, 2, 1000, 2}},
                            schedule,
                            microbatches,
                            30ms}));
        const double idle = 1 - seconds(microbatches * 30ms) / seconds(on_paper(work).length());
        EXPECT_NEAR(idle, (stages - 1.0) / (microbatches + stages - 1), 1e-6);
        EXPECT_EQ(work.graph->ideal_length(), on_paper(work).length());
      }
}

TEST(TrainingStep, OneForwardOneBackwardKeepsFewMicrobatchesInFlight) {
  const auto passes_of_first_stage = [](PipelineSchedule schedule) {
    std::string passes;
    for (const GraphOp& op : training_graph({{{"pp", chain, 3, 1, 5}}, schedule, 5, 3ms}).ops)
      if (op.stage == 0 && !op.is_call()) passes += op.label.front();
    return passes;
  };
  EXPECT_EQ(passes_of_first_stage(PipelineSchedule::gpipe), "fffffbbbbb");
  EXPECT_EQ(passes_of_first_stage(PipelineSchedule::one_forward_one_backward), "fffbfbfbbb");
}

TEST(TrainingStep, DeliversTheRightBytesOnEveryAxis) {
  for (const int zero : {0, 1, 2, 3})
    for (const int per_host : {1, 4}) {
      SCOPED_TRACE(fmt::format("ZeRO {}, {} to a host", zero, per_host));
      TrainingStep step{.microbatches = 2,
                        .microbatch = 3ms,
                        .zero = zero,
                        .buckets = 2,
                        .skew = 1,
                        .ranks_per_host = per_host};
      step.dimensions = {{"tp", ring, 2, 37, 8},
                         {"ep", all_to_all, 3, 50, 8},
                         {"pp", chain, 2, 11, 2},
                         {"dp", ring, 2, 101, 2}};
      expect_right_on_paper(with_graph(training_graph(step)), 2);
      step.dimensions = {{"dp", ring, 8, 101, 2}, {"pp", chain, 3, 11, 2}};
      expect_right_on_paper(with_graph(training_graph(step)), 4);
    }
}

TEST(TrainingStep, EachZeroStageMovesItsPassesOfTheParameters) {
  // Of four microbatches: a reduction and a gather; a scatter of each; and two gathers more.
  for (const auto& [zero, passes] : {std::pair(0, 2), {1, 2}, {2, 5}, {3, 12}})
    EXPECT_EQ(all_moved(with_graph(training_graph({.dimensions = {{"dp", ring, 4, 3200, 2}},
                                                   .microbatches = 4,
                                                   .microbatch = 3ms,
                                                   .zero = zero}))),
              passes * 3 * 3200)
        << zero;
}

TEST(TrainingStep, AGroupOverWholeHostsLoadsEveryRail) {
  const Workload work = with_graph(training_graph(
      {.dimensions = {{"dp", ring, 32, 25600, 2}}, .microbatch = 3ms, .ranks_per_host = 8}));
  std::set<int> senders;
  for (const auto& [pair, bytes] : pairs_of(find_pattern("training").demand(work)))
    if (pair.first / 8 != pair.second / 8) {
      EXPECT_EQ(pair.second, (pair.first + 8) % 32);
      EXPECT_EQ(bytes, 2 * 3 * 25600 / 32);
      senders.insert(pair.first);
    }
  EXPECT_EQ(senders.size(), 32);
}

TEST(Moe, DeliversTheRightBytesWithAnySkew) {
  for (const int group : {2, 5, 20})
    for (const double skew : {0.0, 1.2})
      expect_right_on_paper(
          with_graph(moe_graph({.ranks = 20, .size = 211}, 4, {group, skew, 1ms})), 4);
}

TEST(Moe, TheSeedPicksThePopularExpertsWhichSendAsMuchBack) {
  const auto loads = [](int seed) {
    Workload work = with_graph(moe_graph({.ranks = 4, .size = 2500}, 1, {4, 1, 1ms}));
    work.seed = Seed(seed);
    std::vector<Bytes> received(4);
    const auto pairs = pairs_of(find_pattern("moe").demand(work));
    for (const auto& [pair, bytes] : pairs) {
      EXPECT_EQ(bytes, pairs.at({pair.second, pair.first}));
      received[pair.second] += bytes;
    }
    return received;
  };
  // Zipf's shares are 1200, 600, 400 and 300. Each gets its own from three, and theirs back.
  EXPECT_NEAR(static_cast<double>(std::ranges::max(loads(1))), 3 * 1200 + 1300, 6);
  EXPECT_NEAR(static_cast<double>(std::ranges::min(loads(1))), 3 * 300 + 2200, 6);
  EXPECT_TRUE(loads(1) != loads(2) || loads(1) != loads(3));
}

TEST(KvTransfer, SendsEachRequestFromAPrefillHostToADecodeHost) {
  for (const auto& [ranks, per_host] : {std::pair(2, 1), {7, 1}, {4, 4}, {12, 2}}) {
    const Workload work =
        with_graph(kv_transfer_graph({.ranks = ranks, .size = 90}, per_host, {5, 2ms}));
    expect_right_on_paper(work, ranks % 2 == 0 ? 2 : 1);
    EXPECT_EQ(all_moved(work), ranks / 2 * 5 * 90);
    for (const auto& [pair, bytes] : pairs_of(find_pattern("kv-transfer").demand(work)))
      EXPECT_TRUE(pair.first < ranks / 2 && pair.second >= ranks / 2);
  }
}

TEST(KvTransfer, ArrivalsAreSeededAndHaveTheMeanGap) {
  const auto length = [](int seed) {
    return seconds(kv_transfer_graph({.ranks = 2, .size = 1, .seed = Seed(seed)}, 1, {4000, 1ms})
                       .ideal_length());
  };
  EXPECT_NEAR(length(1), 4, 0.2);
  EXPECT_EQ(length(1), length(1));
  EXPECT_NE(length(1), length(2));
}

CallTrace mixed_trace() {
  CallTrace trace{.ranks = 16, .compute_ns = 900};
  for (int kind = 0; kind <= static_cast<int>(CallKind::barrier); ++kind)
    for (const auto& [ranks, stride] : {std::pair(16, 1), {4, 1}, {4, 4}})
      trace.add({static_cast<CallKind>(kind), static_cast<Bytes>((7 - kind) * (ranks + stride + 3)),
                 ranks, stride, 100L * kind, 100L * kind + 50L * (stride - 1)});
  return trace;
}

TEST(Replay, DeliversEveryKindOfCallOnAnyNumberOfRanks) {
  for (const auto& [ranks, per_host] : {std::pair(16, 4), {16, 1}, {6, 2}, {24, 4}}) {
    SCOPED_TRACE(fmt::format("{} ranks, {} to a host", ranks, per_host));
    const Workload work = with_graph(replay_graph(mixed_trace(), ranks, per_host, 1));
    expect_right_on_paper(work, 2);
    EXPECT_EQ(on_paper(work).length(), 900ns);
  }
}

TEST(Replay, OnlyAnAwaitedCallHoldsUpTheCompute) {
  const auto length_with = [](std::int64_t needed_ns) {
    const CallTrace trace{2, 1000, {{CallKind::allreduce, 8, 2, 1, 200, needed_ns}}};
    return replay_graph(trace, 2, 1, 1).longest_path([](const GraphOp& op) {
      return op.is_call() ? 500 : static_cast<double>(op.length.count());
    });
  };
  EXPECT_EQ(length_with(200), 1500);
  EXPECT_EQ(length_with(600), 1100);
  EXPECT_EQ(length_with(1000), 1000);
}

TEST(StepGraph, GroupsThatNeverMeetStillEndTogether) {
  const Workload work = with_graph(moe_graph({.ranks = 24, .size = 8}, 4, {2, 0, 0ms}));
  const PaperRun run(
      [&](int rank) {
        Schedule schedule = find_pattern("moe").schedule(work, rank);
        if (rank == 22) schedule.steps.front().length = 5ms;
        if (rank == 7) schedule.compute(1ms, {static_cast<StepId>(schedule.steps.size() - 1)});
        return schedule;
      },
      work, PaperRun::Sends::land_at_once, false);
  EXPECT_EQ(run.length(), 6ms);
}

}  // namespace
}  // namespace crosstalk
