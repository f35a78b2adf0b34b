#include "bench/counters/sampler.hpp"

#include <algorithm>

namespace crosstalk {

Sampler::Sampler(const CounterSets& sets, Duration interval) {
  for (const auto& set : sets)
    tracks_.push_back({set.get(), {}, {set->rows().size(), std::vector<Reading>{}}});
  for (Track& track : tracks_) track.take();
  ticker_.emplace(interval, [this, interval] {
    take_due(interval);
    return interval;
  });
}

void Sampler::stop() {
  // The kernel's timers are up to an eighth late, and count in ticks of up to 10 ms.
  constexpr double lateness = 1.15;
  constexpr Duration tick = std::chrono::milliseconds(10);
  ticker_.reset();
  Duration slowest{0};
  for (const Track& track : tracks_)
    for (const CounterRow& row : track.set->rows())
      slowest = std::max(slowest, Duration(row.refresh_ns.value_or(0)));
  const Time ended = now();
  if (slowest > Duration::zero()) std::this_thread::sleep_for(scaled(slowest, lateness) + tick);
  const Duration waited = now() - ended;
  for (Track& track : tracks_) track.take(waited);
}

void Sampler::take_due(Duration interval) {
  for (Track& track : tracks_)
    if (now() - track.last_read + interval / 2 >= track.set->shortest_interval()) track.take();
}

void Sampler::Track::take(Duration waited) {
  last_read = now();
  const CounterSet::Values values = set->read();
  const Time time = last_read + (now() - last_read) / 2 - waited;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& value = values[i];
    std::vector<Reading>& kept = readings[i];
    // Most counters never move, and the two ends of a level stretch say all about it. Byte counts
    // are kept whole, to show when each place was read.
    if (set->rows()[i].units != "bytes" && kept.size() >= 2 && kept.back().value == value &&
        kept[kept.size() - 2].value == value)
      kept.pop_back();
    kept.push_back({time, value});
  }
}

void Sampler::add_rows(std::vector<CounterSampleRow>& rows, int phase, int first_row,
                       const ClockMap& clock) const {
  const auto has_value = [](const Reading& reading) { return reading.value.has_value(); };
  int next_counter = first_row;
  for (const Track& track : tracks_)
    for (const std::vector<Reading>& readings : track.readings) {
      const int counter = next_counter++;
      if (std::ranges::none_of(readings, has_value)) continue;
      for (const auto& [time, value] : readings)
        rows.emplace_back(CounterSampleRow{phase, counter, clock.to_run(time)}).set(value);
    }
}

}  // namespace crosstalk
