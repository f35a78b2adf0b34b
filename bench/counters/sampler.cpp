#include "bench/counters/sampler.hpp"

#include <algorithm>

namespace crosstalk {

Sampler::Sampler(const CounterSets& sets, Duration interval) : sets_(sets) {
  for (const auto& set : sets) readings_.resize(readings_.size() + set->rows().size());
  take();
  ticker_.emplace(interval, [this, interval] {
    take();
    return interval;
  });
}

void Sampler::stop() {
  // The kernel's timers are up to an eighth late, and count in ticks of up to 10 ms.
  constexpr double lateness = 1.15;
  constexpr Duration tick = std::chrono::milliseconds(10);
  ticker_.reset();
  Duration slowest{0};
  for (const auto& set : sets_)
    for (const CounterRow& row : set->rows())
      slowest = std::max(slowest, Duration(row.refresh_ns.value_or(0)));
  const Time ended = now();
  if (slowest > Duration::zero()) std::this_thread::sleep_for(scaled(slowest, lateness) + tick);
  take(now() - ended);
}

void Sampler::take(Duration waited) {
  auto readings = readings_.begin();
  for (const auto& set : sets_) {
    const Time began = now();
    const CounterSet::Values values = set->read();
    const Time time = began + (now() - began) / 2 - waited;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto& value = values[i];
      std::vector<Reading>& kept = *readings++;
      // Most counters never move, and the two ends of a level stretch say all about it. Byte
      // counts are kept whole, to show when each place was read.
      if (set->rows()[i].units != "bytes" && kept.size() >= 2 && kept.back().value == value &&
          kept[kept.size() - 2].value == value)
        kept.pop_back();
      kept.push_back({time, value});
    }
  }
}

void Sampler::add_rows(std::vector<CounterSampleRow>& rows, int phase, int first_row,
                       const ClockMap& clock) const {
  for (int i = 0; i < std::ssize(readings_); ++i) {
    const auto has_value = [](const Reading& reading) { return reading.value.has_value(); };
    if (std::ranges::none_of(readings_[i], has_value)) continue;
    for (const auto& [time, value] : readings_[i]) {
      CounterSampleRow& row =
          rows.emplace_back(CounterSampleRow{phase, first_row + i, clock.to_run(time)});
      if (value) row.value = value->whole;
      if (value && value->fraction != 0) row.fraction = value->fraction;
    }
  }
}

}  // namespace crosstalk
