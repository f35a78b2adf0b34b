#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

#include "core/units.hpp"

namespace crosstalk {

/// A reading of this rank's monotonic clock.
using Time = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline Time now() { return std::chrono::steady_clock::now(); }

/// The pause between polls of something that cannot wake a sleeper, such as an MPI request.
inline void nap(Duration longer = {}) {
  std::this_thread::sleep_for(std::chrono::microseconds(50) + longer);
}

/// Rounded up, for poll and epoll.
inline int whole_milliseconds(Duration poll_timeout) {
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(poll_timeout).count());
}

/// One comparison of this rank's clock with the run's, which is rank 0's and starts at 0.
struct ClockReading {
  Time taken;
  Duration offset{0};  ///< the run's clock less this rank's
  Duration error{0};   ///< a bound on the error of `offset`

  [[nodiscard]] std::int64_t to_run(Time time) const {
    return (time.time_since_epoch() + offset).count();
  }
  [[nodiscard]] Time to_local(std::int64_t run_ns) const { return Time(Duration(run_ns) - offset); }
};

/// Maps times between two readings to the run's clock, taking the drift between them as steady.
class ClockMap {
 public:
  ClockMap(const ClockReading& before, const ClockReading& after)
      : before_(before),
        drift_(seconds(after.offset - before.offset) / seconds(after.taken - before.taken)) {}

  [[nodiscard]] std::int64_t to_run(Time time) const {
    return before_.to_run(time) + scaled(time - before_.taken, drift_).count();
  }

 private:
  ClockReading before_;
  double drift_;
};

}  // namespace crosstalk
