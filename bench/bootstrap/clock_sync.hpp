#pragma once

#include "bench/bootstrap/group.hpp"
#include "bench/time.hpp"

namespace crosstalk {

/// Compares each rank's clock with rank 0's.
class ClockSync {
 public:
  ClockSync(const Group& world, const Group& host);

  /// On rank 0: makes the run's clock read so much later.
  void advance(Duration by) { epoch_ -= by; }

  /// Collective. Takes log2(hosts) rounds of timed round trips.
  [[nodiscard]] ClockReading read() const;

 private:
  Group same_clock_;
  Group keepers_;  ///< the first rank of each clock
  Time epoch_ = now();
};

}  // namespace crosstalk
