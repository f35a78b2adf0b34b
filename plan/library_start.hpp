#pragma once

#include "plan/plan.hpp"

namespace crosstalk {

/// How long a library may take to connect a job. On thousands of GPUs NCCL needs far longer than
/// the default `timeout`, which is for one transfer.
inline Duration library_start_limit(const Timing& timing) {
  return timing.timeout_was_given ? timing.timeout : std::chrono::minutes(5);
}

}  // namespace crosstalk
