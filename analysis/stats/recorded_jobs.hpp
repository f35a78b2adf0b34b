#pragma once

#include <vector>

#include "plan/plan.hpp"
#include "record/header.hpp"

namespace crosstalk {

/// Writes the grid of the job in this row of /jobs. Only a `training` job has one.
void record_dimensions(RecordHeader& header, int job_row, const Workload& workload);

/// Innermost first. Throws InputError if the rows are damaged.
std::vector<Dimension> recorded_dimensions(const RecordHeader& header, int job_row);

void record_graph(RecordHeader& header, int job_row, const StepGraph& graph);
/// Null for a job that has none.
std::shared_ptr<const StepGraph> recorded_graph(const RecordHeader& header, int job_row, int ranks);

}  // namespace crosstalk
