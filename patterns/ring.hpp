#pragma once

#include "patterns/pattern.hpp"

// Collectives in which each rank sends only to the next. Rank r owns shard r.
namespace crosstalk {

Schedule ring_reduce_scatter(const Workload& work, int rank);
Schedule ring_allgather(const Workload& work, int rank);
Schedule ring_allreduce(const Workload& work, int rank);

Demand ring_reduce_scatter_demand(const Workload& work);
Demand ring_allgather_demand(const Workload& work);
Demand ring_allreduce_demand(const Workload& work);

}  // namespace crosstalk
