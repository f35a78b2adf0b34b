#include "patterns/pattern.hpp"

#include <array>

#include "core/text.hpp"
#include "patterns/direct.hpp"
#include "patterns/graph_traffic.hpp"
#include "patterns/library.hpp"
#include "patterns/messages.hpp"
#include "patterns/rail_allreduce.hpp"
#include "patterns/ring.hpp"
#include "patterns/training.hpp"

namespace crosstalk {
namespace {

double all_but_own_share(int ranks) { return (ranks - 1.0) / ranks; }
double twice_all_but_own_share(int ranks) { return 2 * all_but_own_share(ranks); }
double one_message(int /*ranks*/) { return 1; }
double one_from_each_other(int ranks) { return ranks - 1; }

int one(const Workload& /*work*/) { return 1; }
int two(const Workload& /*work*/) { return 2; }
int one_pass(const Workload& work) { return work.ranks - 1; }
int two_passes(const Workload& work) { return 2 * one_pass(work); }
int one_for_each_rank(const Workload& work) { return work.ranks; }
int two_for_each_rank(const Workload& work) { return 2 * work.ranks; }

constexpr Pattern library_call(Collective collective) {
  switch (collective) {
    case Collective::allreduce:
      return {
          .schedule = library_allreduce, .bus_factor = twice_all_but_own_share, .reduces = true};
    case Collective::reduce_scatter:
      return {.schedule = library_reduce_scatter, .bus_factor = all_but_own_share, .reduces = true};
    case Collective::allgather:
      return {.schedule = library_allgather, .bus_factor = all_but_own_share};
    default:
      return {.schedule = library_alltoall, .bus_factor = all_but_own_share};
  }
}

struct CollectiveLibrary {
  std::string_view transport;
  bool has_int_counts = false;
  bool sums_floats = false;
  Bytes shard_alignment = 1;

  [[nodiscard]] constexpr Pattern pattern(std::string_view name, Collective collective) const {
    Pattern result = library_call(collective);
    result.name = name;
    result.collective = collective;
    result.library = transport;
    result.has_int_counts = has_int_counts;
    result.sums_floats = sums_floats && result.reduces;
    result.shard_alignment = shard_alignment;
    return result;
  }
};
constexpr CollectiveLibrary mpi_library{.transport = "mpi", .has_int_counts = true};
constexpr CollectiveLibrary nccl_library{
    .transport = "nccl", .sums_floats = true, .shard_alignment = 16};

constexpr Pattern graph_pattern(std::string_view name, Sizing sizing) {
  return {.name = name,
          .schedule = graph_schedule,
          .demand = graph_demand,
          .rounds = graph_rounds,
          .sizing = sizing};
}

constexpr auto patterns = std::to_array<Pattern>({
    {.name = "ring-allreduce",
     .schedule = ring_allreduce,
     .demand = ring_allreduce_demand,
     .rounds = two_passes,
     .bus_factor = twice_all_but_own_share,
     .reduces = true,
     .is_ring = true,
     .loads_ranks_evenly = true},
    {.name = "ring-reduce-scatter",
     .schedule = ring_reduce_scatter,
     .demand = ring_reduce_scatter_demand,
     .rounds = one_pass,
     .bus_factor = all_but_own_share,
     .reduces = true,
     .is_ring = true,
     .loads_ranks_evenly = true},
    {.name = "ring-allgather",
     .schedule = ring_allgather,
     .demand = ring_allgather_demand,
     .rounds = one_pass,
     .bus_factor = all_but_own_share,
     .is_ring = true,
     .loads_ranks_evenly = true},
    {.name = "rail-allreduce",
     .schedule = rail_allreduce,
     .demand = rail_allreduce_demand,
     .rounds = rail_allreduce_rounds,
     .bus_factor = twice_all_but_own_share,
     .reduces = true,
     .needs_equal_hosts = true},
    {.name = "reduce-scatter-incast",
     .schedule = reduce_scatter_incast,
     .demand = shard_to_owner_demand,
     .rounds = two_for_each_rank,
     .bus_factor = all_but_own_share,
     .turns = one_for_each_rank,
     .turn_demand = reduce_scatter_incast_turn,
     .reduces = true},
    {.name = "all-to-all",
     .schedule = all_to_all,
     .demand = shard_to_owner_demand,
     .rounds = one,
     .bus_factor = all_but_own_share,
     .loads_ranks_evenly = true},
    {.name = "incast",
     .schedule = schedule_of<incast>,
     .demand = demand_of<incast>,
     .rounds = two,
     .bus_factor = one_from_each_other},
    {.name = "broadcast",
     .schedule = schedule_of<broadcast>,
     .demand = demand_of<broadcast>,
     .rounds = two,
     .bus_factor = one_from_each_other},
    {.name = "permutation",
     .schedule = schedule_of<permutation>,
     .demand = demand_of<permutation>,
     .rounds = two,
     .bus_factor = one_message,
     .loads_ranks_evenly = true},
    {.name = "pipeline",
     .schedule = schedule_of<pipeline>,
     .demand = demand_of<pipeline>,
     .rounds = two,
     .bus_factor = one_message},
    {.name = "pingpong",
     .schedule = pingpong,
     .demand = demand_of<pingpong_messages>,
     .rounds = two,
     .turns = two,
     .turn_demand = pingpong_turn,
     .measures_latency = true},
    {.name = "matrix",
     .schedule = schedule_of<user_matrix>,
     .demand = demand_of<user_matrix>,
     .rounds = two,
     .sizing = Sizing::matrix},
    {.name = "training",
     .schedule = training,
     .demand = training_demand,
     .rounds = training_rounds,
     .sizing = Sizing::training_model},
    graph_pattern("moe", Sizing::expert_layer),
    graph_pattern("kv-transfer", Sizing::kv_cache),
    graph_pattern("replay", Sizing::trace),
    mpi_library.pattern("mpi:allreduce", Collective::allreduce),
    mpi_library.pattern("mpi:reduce-scatter", Collective::reduce_scatter),
    mpi_library.pattern("mpi:allgather", Collective::allgather),
    mpi_library.pattern("mpi:alltoall", Collective::alltoall),
    nccl_library.pattern("nccl:allreduce", Collective::allreduce),
    nccl_library.pattern("nccl:reduce-scatter", Collective::reduce_scatter),
    nccl_library.pattern("nccl:allgather", Collective::allgather),
    nccl_library.pattern("nccl:alltoall", Collective::alltoall),
});

}  // namespace

std::span<const Pattern> all_patterns() { return patterns; }

const Pattern& find_pattern(std::string_view name) { return find_named(patterns, "pattern", name); }

}  // namespace crosstalk
