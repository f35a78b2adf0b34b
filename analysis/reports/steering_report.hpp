#pragma once

#include <string>

#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// The table for `steer`: the flow labels and classes of the trial in which an arm's jobs, all
/// running at once, were fastest. With no name, the arm is the last.
std::string steering_report(const RecordReader& record, const Summary& summary,
                            const std::string& arm_name);

}  // namespace crosstalk
