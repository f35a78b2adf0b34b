#pragma once

#include "bench/bootstrap/communicator.hpp"
#include "bench/time.hpp"

namespace crosstalk {

/// Compares each rank's clock with rank 0's.
class ClockSync {
 public:
  ClockSync(const Communicator& world, const Communicator& host);

  /// On rank 0: makes the run's clock read so much later.
  void advance(Duration by) { epoch_ -= by; }

  /// Collective. Takes log2(hosts) rounds of timed round trips.
  [[nodiscard]] ClockReading read() const;

 private:
  Communicator same_clock_;
  Communicator keepers_;  ///< the first rank of each clock
  Time epoch_ = now();
};

}  // namespace crosstalk
