#pragma once

#include <string>
#include <vector>

#include "analysis/render/text_table.hpp"
#include "analysis/stats/summary.hpp"

// What a report says of another tool's times.
namespace crosstalk {

bool has_phases_together(const Summary& summary);
bool has_iteration_times(const Summary& summary);

/// The slowdowns where there are any, and otherwise each job's best bandwidth or its time.
std::vector<std::string> imported_sentences(const Summary& summary);
/// Where the times came from, and what they are.
std::string describe_import(const Summary& summary);
/// Points of each job's CDF, for a report that cannot draw it.
TextTable cdf_table(const Summary& summary);

}  // namespace crosstalk
