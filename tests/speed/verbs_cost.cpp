// The engine and the verbs transport over instant_nic.cpp. It runs one rank's share of a ring
// all-reduce, sent to itself. An item is a message that is both sent and received.
#include <benchmark/benchmark.h>

#include "bench/engine/schedule_transfer.hpp"
#include "bench/host/system_inventory.hpp"
#include "bench/memory/host_arena.hpp"
#include "bench/transports/all_transports.hpp"
#include "bench/transports/registry.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

void verbs_ring(benchmark::State& state) {
  constexpr int ranks = 8;
  const Communicator world = Communicator::world();
  const SystemInventory inventory;
  const std::vector<TransportTraits> transports = all_transports();
  ClusterView cluster{.rank_rows = {{}}};
  cluster.host_of_rank = {0};
  const RdmaPort port{
      .device = "instant", .state = "active", .is_ethernet = true, .gids = {{.is_roce_v2 = true}}};
  RankDevices devices;
  devices.nic = nic_on(port, {});
  const RankContext context{world, world.split_by_host(), inventory, devices, cluster};
  const Job job{.ranks = {0},
                .transport = {.traits = find_named(transports, "transport", "verbs"),
                              .paths = Paths::hash,
                              .qps = static_cast<int>(state.range(1))}};
  Schedule schedule = find_pattern("ring-allreduce")
                          .schedule({ranks, ranks * static_cast<Bytes>(state.range(0))}, 0);
  for (Step& step : schedule.steps) step.peer = 0;
  HostArena arena(schedule.buffer_size, false);
  const auto transport = make_transport(job.transport.traits, context);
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
