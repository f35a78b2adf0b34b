#pragma once

#include "analysis/render/text_table.hpp"
#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// Each job's exposed communication, and the BMWG draft's metrics.
TextTable exposure_table(const Summary& summary);
/// When each dimension of each stage was busy, in one step of each job that has a timeline.
TextTable timeline_table(const Summary& summary);

}  // namespace crosstalk
