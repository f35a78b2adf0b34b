#pragma once

#include <map>
#include <vector>

#include "record/reader.hpp"

namespace crosstalk {

/// By phase and row of the job, the seconds that each message with payload took: until it had
/// arrived, from when it was posted or the one before it had arrived, whichever was later.
std::map<std::pair<int, int>, std::vector<double>> read_flow_times(const RecordReader& record);

}  // namespace crosstalk
