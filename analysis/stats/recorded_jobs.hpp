#pragma once

#include <vector>

#include "plan/plan.hpp"
#include "record/header.hpp"

namespace crosstalk {

/// Writes the grid of the job in this row of /jobs. Only a `training` job has one.
void record_dimensions(RecordHeader& header, int job_row, const Workload& workload);

}  // namespace crosstalk
