#pragma once

#include "record/reader.hpp"

namespace crosstalk {

/// Refuses a record that is finished, or whose run was not the one that `planned` describes.
void check_resumable(const RecordReader& record, const RecordHeader& planned);

/// The rows of the jobs that skip the stages inside hosts.
std::vector<int> skipping_jobs(const RecordReader& record);

}  // namespace crosstalk
