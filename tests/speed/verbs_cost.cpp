// The engine and the verbs transport over instant_nic.cpp. It runs one rank's share of a ring
// all-reduce, sent to itself. An item is a message that is both sent and received.
#include <benchmark/benchmark.h>

#include "bench/engine/schedule_transfer.hpp"
#include "bench/memory/host_arena.hpp"
#include "bench/transports/verbs/verbs_transport.hpp"

namespace crosstalk {
namespace {

void verbs_ring(benchmark::State& state) {
  constexpr int ranks = 8;
  const Communicator world = Communicator::world();
  RankContext context{.world = world, .host = world.split_by_host(), .ranks = {{}}};
  context.cluster.host_of_rank = {0};
  context.nic.rdma = {.device = "instant", .is_ethernet = true, .gids = {{.is_roce_v2 = true}}};
  const Job job{
      .ranks = {0},
      .transport = {
          .name = "verbs", .paths = Paths::hash, .qps = static_cast<int>(state.range(1))}};
  Schedule schedule = find_pattern("ring-allreduce")
                          .schedule({ranks, ranks * static_cast<Bytes>(state.range(0))}, 0);
  for (Step& step : schedule.steps) step.peer = 0;
  HostArena arena(schedule.buffer_size, false);
  const auto transport = make_verbs_transport(context);
  transport->prepare(job, arena);
  const ConnectionSetup setup{context, world,           job, arena, channels_of(schedule),
                              Seed(),  Timing{}.timeout};
  const auto connections = transport->open(setup);
  ScheduleTransfer transfer(schedule, arena, *connections);
  while (state.KeepRunning())
    for (transfer.begin(false); !transfer.advance(Duration::zero());) {
    }
  state.SetItemsProcessed(state.iterations() * std::ssize(setup.channels.back().sizes));
}
// A shard, and qps. The large shard is four messages of 128 KiB.
BENCHMARK(verbs_ring)->Args({8, 1})->Args({4096, 1})->Args({512 << 10, 1})->Args({512 << 10, 4});

}  // namespace
}  // namespace crosstalk

int main(int count, char** words) {
  MPI_Init(&count, &words);
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
  MPI_Finalize();
}
