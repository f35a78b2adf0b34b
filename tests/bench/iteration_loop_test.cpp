#include "bench/engine/iteration_loop.hpp"

#include <cstdlib>
#include <new>

#include "bench/engine/schedule_transfer.hpp"
#include "bench/memory/host_arena.hpp"
#include "support/helpers.hpp"
#include "support/idle_engine.hpp"

namespace {
thread_local std::size_t allocations = 0;
}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

class Loop : public testing::Test {
 protected:
  /// Gives the number of allocations in the timed iterations.
  std::size_t run(Seed jitter = Seed(1)) {
    const RankWork work{job, timing, transfer_, jitter};
    if (!connections.is_cut) run_checked_transfer(work);
    log = SampleLog(timing.max_samples);
    SoleVoter all;
    SoleVoter members;
    Window window(timing, Window::Role::measured, &log, now(), {}, all);
    VoteAfterWindow last(members);
    const std::size_t before = allocations;
    run_iterations(work, now(), window, last, log, [](Time) {});
    return allocations - before;
  }

  /// Enough ranks that the schedule alone would let a channel run past the depth.
  Job job{.name = "ring",
          .ranks = {10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25}};
  Timing timing{.duration = 50ms, .warmup = 0s};
  InstantConnections connections;
  SampleLog log{1};

 private:
  Schedule schedule_ = find_pattern("ring-allreduce").schedule({16, 8 * mebibyte}, 2);
  HostArena arena_{schedule_.buffer_size, false};
  ScheduleTransfer transfer_{schedule_, arena_, connections};
};

TEST_F(Loop, AllocatesNothing) {
  ASSERT_GT(allocations, 0) << "the counter is not in use";
  EXPECT_EQ(run(), 0);
  EXPECT_GE(log.completed(), 6);
}

TEST_F(Loop, KeepsEachChannelWithinTheTransportsDepth) {
  run();
  EXPECT_THAT(connections.most_in_flight,
              AllOf(testing::Gt(Connections::depth), testing::Le(2 * Connections::depth)));
}

TEST_F(Loop, ComputesForAtLeastItsSeededDraw) {
  job.compute = 4ms;
  job.jitter = 3ms;
  timing.min_iterations = 20;
  run(Seed(5));
  for (int i = 0; i < 20; ++i)
    EXPECT_GE(log.compute_of(i) + 2ns, 1ms + scaled(6ms, Seed(5).with(i).fraction()));
}

TEST_F(Loop, AStuckTransferFailsAndNamesWhomItWaitsFor) {
  connections.is_cut = true;
  timing.timeout = 50ms;
  EXPECT_THAT([&] { run(); }, testing::ThrowsMessage<RunError>(HasSubstr("for rank 11,13")));
}

}  // namespace
}  // namespace crosstalk
