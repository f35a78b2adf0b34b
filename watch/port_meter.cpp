#include "watch/port_meter.hpp"

#include <map>

#include "analysis/fabric/error_counter_names.hpp"
#include "analysis/stats/counter_series.hpp"
#include "analysis/stats/traffic.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Signal = PortMeter::Signal;

const std::map<std::string_view, Signal> nic_signals{{"bytes_out", Signal::kernel_out},
                                                     {"rdma_bytes_out", Signal::rdma_out},
                                                     {"wire_bytes_out", Signal::wire_out},
                                                     {"bytes_in", Signal::kernel_in},
                                                     {"rdma_bytes_in", Signal::rdma_in},
                                                     {"wire_bytes_in", Signal::wire_in},
                                                     {"pause_us_in", Signal::paused_us},
                                                     {"pause_us_out", Signal::pausing_us},
                                                     {"pause_frames_in", Signal::pause_frames},
                                                     {"pause_storms", Signal::storms},
                                                     {"link_downs", Signal::flaps},
                                                     {"link_recoveries", Signal::errors},
                                                     {"symbol_errors", Signal::errors},
                                                     {"errors_in", Signal::errors},
                                                     {"integrity_errors", Signal::errors},
                                                     {link_up_meaning, Signal::link_up}};

Signal signal_of(const CounterRow& counter) {
  if (counter.absent_because) return Signal::none;
  if (!counter.on_switch.value_or(false)) {
    const auto found = nic_signals.find(counter.meaning);
    return found == nic_signals.end() ? Signal::none : found->second;
  }
  if (counts_pause_time(counter)) return Signal::paused_us;
  const auto meaning = meaning_of_port_counter(counter.meaning);
  if (meaning && meaning->kind == PortCounterKind::answers) return Signal::link_up;
  if (meaning && meaning->kind == PortCounterKind::flaps) return Signal::flaps;
  return meaning && meaning->kind == PortCounterKind::errors ? Signal::errors : Signal::none;
}

void keep_highest(std::optional<double>& highest, std::optional<double> value) {
  highest = std::max(highest, value);
}

void add_count(std::optional<double>& sum, std::optional<double> value) {
  if (value) sum = sum.value_or(0) + *value;
}

}  // namespace

PortMeter::PortMeter(const RecordHeader& header) : counters_(header.counters) {
  std::map<Place, std::size_t> numbers;
  for (const RankRow& nic : header.ranks) {
    numbers[place_of(nic)] = ports_.size();
    ports_.push_back({Subject::of_nic(nic.host + '/' + nic.nic_label(), nic.host), true});
  }
  for (const CounterRow& counter : counters_) {
    Track& track = tracks_.emplace_back(Track{signal_of(counter)});
    if (track.signal == Signal::none) continue;
    const auto [entry, is_new] = numbers.try_emplace(place_of(counter), ports_.size());
    if (is_new) ports_.push_back({Subject::other(entry->first.name())});
    track.port = entry->second;
  }
}

void PortMeter::take(const Readings& readings) {
  for (std::size_t i = 0; i < readings.values.size(); ++i) {
    Track& track = tracks_.at(readings.first_row + i);
    track.is_lost = track.last.value && !readings.values[i];
    if (track.signal == Signal::none || !readings.values[i]) continue;
    CounterSampleRow sample{.time_ns = readings.time_ns};
    sample.set(readings.values[i]);
    const CounterSampleRow before = std::exchange(track.last, sample);
    track.was_read = true;
    if (track.signal == Signal::link_up) {
      track.was_up |= sample.value == 1;
      track.growth += before.value == 1 && sample.value == 0 ? 1 : 0;
    } else if (const auto growth =
                   growth_between(counters_[readings.first_row + i], before, sample)) {
      track.growth += *growth;
      track.seconds += seconds(Duration(sample.time_ns - before.time_ns));
    }
  }
}

void PortMeter::add_to_span(PortSpan& span, const Track& track) {
  const double rate = track.growth / track.seconds;
  if (track.signal == Signal::paused_us) keep_highest(span.paused, std::min(rate * 1e-6, 1.0));
  if (track.signal == Signal::pausing_us) keep_highest(span.pausing, std::min(rate * 1e-6, 1.0));
  if (track.signal == Signal::pause_frames) add_count(span.pause_frames_per_s, rate);
  if (track.signal == Signal::storms) add_count(span.storms, track.growth);
  if (track.signal == Signal::flaps) add_count(span.flaps, track.growth);
  if (track.signal == Signal::errors) add_count(span.errors, track.growth);
}

void PortMeter::note_state(PortSpan& span, std::size_t row) const {
  const Track& track = tracks_[row];
  if (track.is_lost) span.lost_counter = counters_[row].meaning;
  // The switches may be read less often than spans end, so the latest state stands until then.
  if (track.signal == Signal::link_up && (track.was_read || !track.is_lost))
    span.is_down = !track.was_up && track.last.value == 0;
}

void PortMeter::close_span() {
  // A bond has a count for each cable.
  std::vector<std::map<Signal, std::optional<double>>> bps(ports_.size());
  std::vector<std::optional<double>> downs_seen(ports_.size());
  for (WatchedPort& port : ports_) port.span = {};
  for (std::size_t row = 0; row < tracks_.size(); ++row) {
    Track& track = tracks_[row];
    if (track.signal == Signal::none) continue;
    PortSpan& span = ports_[track.port].span;
    note_state(span, row);
    if (!track.was_read) continue;
    span.was_read = true;
    if (track.signal == Signal::link_up) {
      // A switch that misses a poll has lost no link.
      if (ports_[track.port].is_nic) downs_seen[track.port] = track.growth;
    } else if (is_stuck(counters_[row], track.last)) {
      span.stuck_counter = counters_[row].meaning;
    } else if (track.seconds > 0 && track.signal <= Signal::wire_in) {
      add_count(bps[track.port][track.signal], 8 * track.growth / track.seconds);
    } else if (track.seconds > 0) {
      add_to_span(span, track);
    }
    track = {track.signal, track.port, track.last, track.is_lost};
  }
  for (std::size_t number = 0; number < ports_.size(); ++number) {
    WatchedPort& port = ports_[number];
    for (const auto& [signal, rate] : bps[number])
      keep_highest(signal <= Signal::wire_out ? port.span.out_bps : port.span.in_bps, rate);
    keep_highest(port.span.flaps, downs_seen[number]);
    add_count(port.flaps, port.span.flaps);
    add_count(port.errors, port.span.errors);
  }
}

}  // namespace crosstalk
