#pragma once

#include <span>

namespace crosstalk {

/// One iteration of a job, in seconds.
struct GpuTimes {
  double gpus = 0;
  double compute = 0;
  double alone = 0;
  double together = 0;
};

struct GpuUse {
  double wasted_s = 0;  ///< GPUs × the delay that the other jobs cause, over one iteration of each
  double share = 0;     ///< of all the GPUs' time that they compute, together
};

inline GpuUse gpu_use_of(std::span<const GpuTimes> jobs) {
  GpuUse use;
  double gpus = 0;
  for (const GpuTimes& job : jobs) {
    use.wasted_s += job.gpus * (job.together - job.alone);
    use.share += job.gpus * job.compute / job.together;
    gpus += job.gpus;
  }
  use.share /= gpus;
  return use;
}

}  // namespace crosstalk
