#pragma once

#include "patterns/traces/call_trace.hpp"

namespace crosstalk {

/// When a kernel ran, in microseconds.
struct KernelTime {
  double start = 0;
  double end = 0;

  auto operator<=>(const KernelTime&) const = default;
};

/// Gives the trace its compute time, and its calls, which ran at `calls`, their places in that.
///
/// A profile has no dependencies. The GPU is taken to have waited for the calls that ended while it
/// was idle, if it went on promptly after the last of them. Other idle time is the CPU's, and
/// counts as compute.
void place_calls(CallTrace& trace, const std::vector<KernelTime>& calls,
                 std::vector<KernelTime> compute);

}  // namespace crosstalk
