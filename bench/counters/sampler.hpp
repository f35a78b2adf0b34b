#pragma once

#include <memory>
#include <vector>

#include "bench/counters/counter_set.hpp"
#include "bench/host/ticker.hpp"

namespace crosstalk {

using CounterSets = std::vector<std::unique_ptr<CounterSet>>;

/// Reads counters when it is made, at every interval on a thread of its own, and when it is
/// stopped.
class Sampler {
 public:
  Sampler(const CounterSets& sets, Duration interval);

  /// Call it once the traffic has ended. It waits until drivers that refresh their counts slowly
  /// have caught up, or the end of this phase would be counted in the next.
  void stop();

  /// Counter by counter, numbered from `first_row`. One that was never readable has no rows.
  void add_rows(std::vector<CounterSampleRow>& rows, int phase, int first_row,
                const ClockMap& clock) const;

 private:
  struct Reading {
    Time time;
    std::optional<CounterValue> value;
  };

  struct Track {
    const CounterSet* set;
    Time last_read;
    std::vector<std::vector<Reading>> readings;  ///< of each counter

    /// The time is the middle of the read, less `waited`.
    void take(Duration waited = Duration::zero());
  };

  void take_due(Duration interval);

  std::vector<Track> tracks_;
  std::optional<Ticker> ticker_;
};

}  // namespace crosstalk
