#include <benchmark/benchmark.h>

#include <cstring>

#include "bench/counters/kernel_counters.hpp"
#include "bench/counters/nic_counters.hpp"
#include "bench/engine/iteration_loop.hpp"
#include "bench/engine/schedule_transfer.hpp"
#include "bench/memory/host_arena.hpp"
#include "support/idle_engine.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

/// Whole windows of the real loop: its clock, votes and recording. An item is a message or an
/// iteration.
void engine(benchmark::State& state, const char* pattern, int ranks, bool counts_messages) {
  const Schedule schedule = find_pattern(pattern).schedule({ranks, 64 * kibibyte}, 0);
  HostArena arena(schedule.buffer_size, false);
  InstantConnections connections;
  ScheduleTransfer transfer(schedule, arena, connections);
  const Job job{.ranks = std::vector<int>(ranks)};
  const Timing timing{.duration = 50ms, .warmup = 0s};
  std::int64_t iterations = 0;
  while (state.KeepRunning()) {
    SampleLog log(timing.max_samples);
    log.prepare(timing.duration / 20ns);
    SoleVoter all;
    SoleVoter members;
    const Time began = now();
    Window window(timing, Window::Role::measured, &log, began, {}, all);
    VoteAfterWindow last(members);
    run_iterations({job, timing, transfer, Seed(), true}, began, window, last, log, [](Time) {});
    state.SetIterationTime(seconds(now() - began));
    iterations += log.completed();
  }
  const auto messages = std::ranges::count_if(schedule.steps, &Step::is_message);
  state.SetItemsProcessed(iterations * (counts_messages ? messages : 1));
}
BENCHMARK_CAPTURE(engine, ring_message, "ring-allreduce", 64, true)->UseManualTime();
BENCHMARK_CAPTURE(engine, all_to_all_message, "all-to-all", 1024, true)->UseManualTime();
BENCHMARK_CAPTURE(engine, pingpong_iteration, "pingpong", 2, false)->UseManualTime();

void record_sample(benchmark::State& state) {
  SampleLog log(Timing{}.max_samples);
  log.prepare(Timing{}.max_samples);
  while (state.KeepRunning()) log.add(now(), 0s);
  benchmark::DoNotOptimize(log.completed());
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(record_sample);

void read_counters(benchmark::State& state) {
  const NicPort nic{"lo"};
  const InterfaceCounters kernel({nic});
  const NicCounters own(nic);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(kernel.read());
    benchmark::DoNotOptimize(own.read());
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(read_counters);

enum class Pass { copy, reduce, check, read };

/// The bytes are memory traffic: what is read, and what is written.
void memory(benchmark::State& state, Pass pass, int touches) {
  const Bytes size = state.range(0);
  HostArena arena(2 * size, false);
  const Payload payload(Seed(1), 2, 1);
  arena.fill(payload, 0, 2 * size);
  if (pass == Pass::read) std::memcpy(arena.bytes().data(), arena.bytes().data() + size, size);
  while (state.KeepRunning()) {
    if (pass == Pass::copy) std::memcpy(arena.bytes().data(), arena.bytes().data() + size, size);
    if (pass == Pass::reduce) arena.add({0, size}, size);
    if (pass == Pass::check && arena.first_wrong_byte(payload, {{0, 2 * size}, 0, 0}))
      state.SkipWithError("a sound payload was refused");
    if (pass == Pass::read)
      benchmark::DoNotOptimize(
          std::memcmp(arena.bytes().data(), arena.bytes().data() + size, size));
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * touches * state.range(0));
}
void in_cache_and_beyond(benchmark::internal::Benchmark* each) {
  each->Arg(4 * mebibyte)->Arg(256 * mebibyte);
}
BENCHMARK_CAPTURE(memory, memcpy, Pass::copy, 2)->Apply(in_cache_and_beyond);
BENCHMARK_CAPTURE(memory, memcmp, Pass::read, 2)->Apply(in_cache_and_beyond);
BENCHMARK_CAPTURE(memory, reduce, Pass::reduce, 3)->Apply(in_cache_and_beyond);
BENCHMARK_CAPTURE(memory, check, Pass::check, 2)->Apply(in_cache_and_beyond);

}  // namespace
}  // namespace crosstalk
