#include "analysis/stats/recorded_jobs.hpp"

#include <utility>

#include "core/lists.hpp"
#include "plan/training_job.hpp"
#include "record/damage.hpp"

namespace crosstalk {

void record_dimensions(RecordHeader& header, int job_row, const Workload& workload) {
  for (const Dimension& dimension : workload.dimensions)
    header.dimensions.push_back({job_row, std::string(dimension.name), dimension.degree,
                                 static_cast<std::int64_t>(dimension.size), dimension.repeats});
}

std::vector<Dimension> recorded_dimensions(const RecordHeader& header, int job_row) {
  std::vector<Dimension> dimensions;
  for (const DimensionRow& row : header.dimensions) {
    if (row.job != job_row) continue;
    require_intact(row.degree >= 1 && row.degree <= most_ranks && row.size >= 0 &&
                       std::cmp_less_equal(row.size, largest_size) && row.repeats >= 0,
                   "a job's dimension is impossible");
    Dimension& dimension = dimensions.emplace_back(
        located("the record's /dimensions", [&] { return dimension_named(row.name); }));
    dimension.degree = row.degree;
    dimension.size = static_cast<Bytes>(row.size);
    dimension.repeats = row.repeats;
  }
  return dimensions;
}

}  // namespace crosstalk
