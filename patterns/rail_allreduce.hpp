#pragma once

#include "patterns/pattern.hpp"

// An all-reduce that loads every NIC. Each of a host's ranks owns a segment of the vector. It sums
// that segment over its host, all-reduces it round its rail's ring, and hands it back. The three
// stages overlap slice by slice. Each host's `rails` ranks are consecutive positions.
namespace crosstalk {

Schedule rail_allreduce(const Workload& work, int rank);
Demand rail_allreduce_demand(const Workload& work);
int rail_allreduce_rounds(const Workload& work);

}  // namespace crosstalk
