#pragma once

#include "patterns/pattern.hpp"

// One step of a training job. Its ranks form a grid. Unless the workload has a graph, the groups
// along all the grid's dimensions communicate at once. Rings gather in every pass, which moves the
// bytes of a reduce-scatter too, so that any number of passes can use one buffer.
namespace crosstalk {

Schedule training(const Workload& work, int rank);
Demand training_demand(const Workload& work);
int training_rounds(const Workload& work);

}  // namespace crosstalk
