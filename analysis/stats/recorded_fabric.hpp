#pragma once

#include <optional>
#include <vector>

#include "analysis/stats/summary.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// Writes the graph of the fabric that a run was given.
void record_fabric(RecordHeader& header, const Fabric& fabric);

/// The fabric that a run was given, from the record alone. Nothing where it was given none.
/// Throws InputError if its tables are damaged.
std::optional<Fabric> recorded_fabric(const RecordHeader& header);

/// By `LinkDirection::index`, the share of its rate that an arm's jobs use together: their
/// planned bytes at their measured pace. Empty where a job's bytes or pace are not known.
std::vector<double> link_use(const Fabric& fabric, const ArmSummary& arm);

}  // namespace crosstalk
