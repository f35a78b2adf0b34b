#include "patterns/pattern.hpp"

#include <array>

#include "core/text.hpp"
#include "patterns/direct.hpp"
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

constexpr Pattern library(std::string_view name, Collective collective) {
  switch (collective) {
    case Collective::allreduce:
      return {name, library_allreduce, nullptr, nullptr, twice_all_but_own_share, true, collective};
    case Collective::reduce_scatter:
      return {name, library_reduce_scatter, nullptr, nullptr, all_but_own_share, true, collective};
    case Collective::allgather:
      return {name, library_allgather, nullptr, nullptr, all_but_own_share, false, collective};
    default:
      return {name, library_alltoall, nullptr, nullptr, all_but_own_share, false, collective};
  }
}

constexpr auto patterns = std::to_array<Pattern>({
    {"ring-allreduce", ring_allreduce, ring_allreduce_demand, two_passes, twice_all_but_own_share,
     true},
    {"ring-reduce-scatter", ring_reduce_scatter, ring_reduce_scatter_demand, one_pass,
     all_but_own_share, true},
    {"ring-allgather", ring_allgather, ring_allgather_demand, one_pass, all_but_own_share},
    {"rail-allreduce", rail_allreduce, rail_allreduce_demand, rail_allreduce_rounds,
     twice_all_but_own_share, true},
    {"reduce-scatter-incast", reduce_scatter_incast, shard_to_owner_demand, two_for_each_rank,
     all_but_own_share, true, Collective::none, one_for_each_rank, reduce_scatter_incast_turn},
    {"all-to-all", all_to_all, shard_to_owner_demand, one, all_but_own_share},
    {"incast", schedule_of<incast>, demand_of<incast>, two, one_from_each_other},
    {"broadcast", schedule_of<broadcast>, demand_of<broadcast>, two, one_from_each_other},
    {"permutation", schedule_of<permutation>, demand_of<permutation>, two, one_message},
    {"pipeline", schedule_of<pipeline>, demand_of<pipeline>, two, one_message},
    {"pingpong", pingpong, demand_of<pingpong_messages>, two, nullptr, false, Collective::none, two,
     pingpong_turn},
    {"matrix", schedule_of<user_matrix>, demand_of<user_matrix>, two},
    {"training", training, training_demand, training_rounds},
    library("mpi:allreduce", Collective::allreduce),
    library("mpi:reduce-scatter", Collective::reduce_scatter),
    library("mpi:allgather", Collective::allgather),
    library("mpi:alltoall", Collective::alltoall),
    library("nccl:allreduce", Collective::allreduce),
    library("nccl:reduce-scatter", Collective::reduce_scatter),
    library("nccl:allgather", Collective::allgather),
    library("nccl:alltoall", Collective::alltoall),
});

}  // namespace

std::span<const Pattern> all_patterns() { return patterns; }

const Pattern& find_pattern(std::string_view name) { return find_named(patterns, "pattern", name); }

}  // namespace crosstalk
