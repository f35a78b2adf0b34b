#pragma once

#include <functional>
#include <vector>

#include "bench/bootstrap/communicator.hpp"
#include "record/detail_rows.hpp"
#include "record/phase_rows.hpp"

// What is recorded of a job that has more rows than `max_rows`. It grows with the job's iterations
// and with its ranks, and not with their product.
namespace crosstalk {

using IterationAt = std::function<IterationRow(std::int64_t)>;

/// Collective over the job's ranks, which all have the same `count`. Empty except on the first.
std::vector<IterationRow> iterations_of_job(const Communicator& members, std::int64_t count,
                                            const IterationAt& row_at);

/// None if the rank has no iterations.
std::vector<RankTotalRow> totals_of_rank(std::int64_t count, const IterationAt& row_at);

/// One row for a rank's flows that cross its NIC, and one for the rest.
std::vector<FlowRow> sums_of_flows(const std::vector<FlowRow>& flows);

}  // namespace crosstalk
