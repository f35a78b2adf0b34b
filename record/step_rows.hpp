#pragma once

#include <cstdint>
#include <string>

#include "record/table.hpp"

// The jobs that compute between their messages.
namespace crosstalk {

/// How such a job's positions fall into stages and hosts.
struct StepRow {
  std::int32_t job = 0;
  std::int32_t stages = 1;
  std::int32_t stage_stride = 1;
  std::int32_t ranks_per_host = 1;

  static constexpr std::string_view table = "steps";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("job", &StepRow::job, "row of /jobs"),
                       column("stages", &StepRow::stages, "stages"),
                       column("stage_stride", &StepRow::stage_stride, "ranks"),
                       column("ranks_per_host", &StepRow::ranks_per_host, "ranks"));
  }
};

struct StepStreamRow {
  std::int32_t job = 0;
  std::string name;
  std::string kind;  ///< "ring", "dispatch", "combine", "chain" or "send"
  std::int32_t degree = 1;
  std::int32_t stride = 1;
  std::int32_t stage = 0;
  std::int32_t to_stage = 0;
  double skew = 0;

  static constexpr std::string_view table = "step_streams";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(
        column("job", &StepStreamRow::job, "row of /jobs"), column("name", &StepStreamRow::name),
        column("kind", &StepStreamRow::kind), column("degree", &StepStreamRow::degree, "ranks"),
        column("stride", &StepStreamRow::stride, "ranks"), column("stage", &StepStreamRow::stage),
        column("to_stage", &StepStreamRow::to_stage), column("skew", &StepStreamRow::skew));
  }
};

/// Streams and ops are numbered from 0 within their job.
struct StepOpRow {
  std::int32_t job = 0;
  std::string label;
  std::int32_t stage = 0;
  std::int32_t stream = 0;  ///< -1 for compute
  std::int64_t size = 0;
  std::int32_t repeats = 1;
  std::int64_t compute_ns = 0;
  std::string after;  ///< ops, with spaces between

  static constexpr std::string_view table = "step_ops";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(
        column("job", &StepOpRow::job, "row of /jobs"), column("label", &StepOpRow::label),
        column("stage", &StepOpRow::stage), column("stream", &StepOpRow::stream),
        column("size", &StepOpRow::size, "bytes"), column("repeats", &StepOpRow::repeats),
        column("compute_ns", &StepOpRow::compute_ns, "ns"), column("after", &StepOpRow::after));
  }
};

/// When an op began or ended on its stage's first rank, in one iteration.
struct StepTimeRow {
  std::int32_t phase = 0;
  std::int32_t job = 0;
  std::int32_t op = 0;
  bool ended = false;
  std::int64_t time_ns = 0;

  static constexpr std::string_view table = "step_times";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("phase", &StepTimeRow::phase, "row of /phases"),
                       column("job", &StepTimeRow::job, "row of /jobs"),
                       column("op", &StepTimeRow::op), column("ended", &StepTimeRow::ended, "flag"),
                       column("time_ns", &StepTimeRow::time_ns, "ns"));
  }
};

}  // namespace crosstalk
