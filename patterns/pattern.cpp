#include "patterns/pattern.hpp"

#include <array>

#include "core/text.hpp"
#include "patterns/direct.hpp"
#include "patterns/library.hpp"
#include "patterns/messages.hpp"
#include "patterns/ring.hpp"

namespace crosstalk {
namespace {

double all_but_own_share(int ranks) { return (ranks - 1.0) / ranks; }
double twice_all_but_own_share(int ranks) { return 2 * all_but_own_share(ranks); }
double one_message(int /*ranks*/) { return 1; }
double one_from_each_other(int ranks) { return ranks - 1; }

constexpr auto patterns = std::to_array<Pattern>({
    {"ring-allreduce", ring_allreduce, ring_allreduce_demand, twice_all_but_own_share, true},
    {"ring-reduce-scatter", ring_reduce_scatter, ring_reduce_scatter_demand, all_but_own_share,
     true},
    {"ring-allgather", ring_allgather, ring_allgather_demand, all_but_own_share},
    {"reduce-scatter-incast", reduce_scatter_incast, shard_to_owner_demand, all_but_own_share,
     true},
    {"all-to-all", all_to_all, shard_to_owner_demand, all_but_own_share},
    {"incast", schedule_of<incast>, demand_of<incast>, one_from_each_other},
    {"permutation", schedule_of<permutation>, demand_of<permutation>, one_message},
    {"pipeline", schedule_of<pipeline>, demand_of<pipeline>, one_message},
    {"pingpong", pingpong, demand_of<pingpong_messages>},
    {"matrix", schedule_of<user_matrix>, demand_of<user_matrix>},
    {"mpi:allreduce", library_allreduce, nullptr, twice_all_but_own_share, true,
     Collective::allreduce},
    {"mpi:reduce-scatter", library_reduce_scatter, nullptr, all_but_own_share, true,
     Collective::reduce_scatter},
    {"mpi:allgather", library_allgather, nullptr, all_but_own_share, false, Collective::allgather},
    {"mpi:alltoall", library_alltoall, nullptr, all_but_own_share, false, Collective::alltoall},
    {"nccl:allreduce", library_allreduce, nullptr, twice_all_but_own_share, true,
     Collective::allreduce},
    {"nccl:reduce-scatter", library_reduce_scatter, nullptr, all_but_own_share, true,
     Collective::reduce_scatter},
    {"nccl:allgather", library_allgather, nullptr, all_but_own_share, false, Collective::allgather},
    {"nccl:alltoall", library_alltoall, nullptr, all_but_own_share, false, Collective::alltoall},
});

}  // namespace

std::span<const Pattern> all_patterns() { return patterns; }

const Pattern& find_pattern(std::string_view name) { return find_named(patterns, "pattern", name); }

}  // namespace crosstalk
