#pragma once

#include <map>
#include <string>
#include <vector>

#include "record/reader.hpp"

namespace crosstalk {

/// A stage's compute, or its calls along one dimension.
struct TimelineLane {
  struct Span {
    std::string label;
    double start_s = 0;  ///< since the step began
    double end_s = 0;
  };

  int stage = 0;
  std::string dimension;  ///< or "compute"
  std::vector<Span> spans;

  /// The time in which any of its spans was under way.
  [[nodiscard]] double busy_s() const;
};

/// One iteration as each stage's first rank saw it, stage by stage.
using StepTimeline = std::vector<TimelineLane>;

/// To the end of its last span.
double length_of(const StepTimeline& timeline);

/// By phase and job. A timeline with a moment missing is left out.
std::map<std::pair<int, int>, StepTimeline> read_timelines(
    const RecordReader& record, const std::vector<std::vector<int>>& job_ranks);

}  // namespace crosstalk
