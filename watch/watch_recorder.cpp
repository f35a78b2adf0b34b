#include "watch/watch_recorder.hpp"

#include "core/units.hpp"
#include "record/notes.hpp"

namespace crosstalk {

WatchRecorder::WatchRecorder(const std::filesystem::path& path, RecordHeader header,
                             Existing existing)
    : writer_(path, std::move(header), existing), samples_(writer_.header().counters.size()) {}

void WatchRecorder::take(const Readings& readings) {
  for (std::size_t i = 0; i < readings.values.size(); ++i) {
    std::vector<Sample>& kept = samples_.at(readings.first_row + i);
    const auto& value = readings.values[i];
    if (kept.empty() && !value) continue;
    if (kept.size() >= 2 && kept.back().value == value && kept[kept.size() - 2].value == value)
      kept.pop_back();
    kept.push_back({readings.time_ns, value});
  }
}

void WatchRecorder::take(std::vector<JobRateRow> rates, const std::vector<AlertChange>& changes,
                         std::int64_t time_ns) {
  for (JobRateRow& row : rates) {
    row.phase = phase_;
    row.time_ns = time_ns;
    row.length_ns = time_ns - span_open_ns_;
    rates_.push_back(std::move(row));
  }
  span_open_ns_ = time_ns;
  ++spans_;
  for (const AlertChange& change : changes)
    alerts_.push_back({note_of(change.finding), phase_, time_ns, change.is_cleared});
}

void WatchRecorder::tend(std::int64_t time_ns) {
  // The rest of the minute is for the readings to arrive, and for the disk.
  constexpr Duration phase_length = std::chrono::seconds(50);
  if (Duration(time_ns - phase_open_ns_) >= phase_length) commit_phase(time_ns);
}

void WatchRecorder::commit_phase(std::int64_t time_ns) {
  constexpr std::size_t batch = 1 << 16;
  writer_.append(std::vector<PhaseRow>{
      {.trial = phase_, .kind = watch_observer, .open_ns = phase_open_ns_, .close_ns = time_ns}});
  std::vector<CounterSampleRow> rows;
  for (int counter = 0; counter < std::ssize(samples_); ++counter) {
    std::vector<Sample>& kept = samples_[counter];
    if (kept.size() < 2) continue;
    for (const Sample& sample : kept)
      rows.emplace_back(CounterSampleRow{phase_, counter, sample.time_ns}).set(sample.value);
    // The next phase begins with this one's last reading, so that no count falls between them.
    kept.erase(kept.begin(), kept.end() - 1);
    if (rows.size() >= batch) writer_.append(std::exchange(rows, {}));
  }
  writer_.append(rows);
  writer_.append(std::exchange(rates_, {}));
  writer_.append(std::exchange(alerts_, {}));
  writer_.commit_phase();
  ++phase_;
  phase_open_ns_ = time_ns;
}

void WatchRecorder::finish() {
  if (spans_ < persistent_spans)
    writer_.header().notes.push_back(
        note_of({.code = codes::untested,
                 .summary = "The watch was too short for most alerts, whose signals must persist.",
                 .advice = "Watch for longer than --persist."}));
  writer_.header().planned_phases = phase_;
  writer_.finish();
}

}  // namespace crosstalk
