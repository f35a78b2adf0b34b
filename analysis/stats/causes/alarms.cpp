#include "analysis/stats/causes/alarms.hpp"

#include <algorithm>

#include "analysis/stats/traffic.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr double storm_s = 0.2;
constexpr double pressure = 0.8;

bool is_buffer_size(const CounterRow& counter) {
  return contains_any(counter.meaning, "buffer queue") &&
         contains_any(counter.meaning, "size limit capacity");
}

/// A level may be a percentage, a ratio, or bytes beside a series that gives the buffer's size.
std::optional<double> share_of_buffer(const CounterRow& counter, double peak,
                                      std::optional<double> size) {
  if (!counter.gauge.value_or(false) || is_buffer_size(counter) ||
      !contains_any(counter.meaning, "buffer queue occupancy watermark"))
    return std::nullopt;
  if (contains_any(counter.meaning, "percent pct")) return peak / 100;
  if (contains_any(counter.meaning, "_ratio")) return peak;
  return size > 0 ? std::optional(peak / *size) : std::nullopt;
}

void add_about_places(std::vector<Finding>& findings, const std::map<std::string, double>& places,
                      Finding finding, const std::string& trouble) {
  if (places.empty()) return;
  for (const auto& place : places) finding.subjects.push_back(place.first);
  finding.summary = fmt::format("{}: {}.", some_of(finding.subjects), trouble);
  finding.evidence = places;
  findings.push_back(std::move(finding));
}

double highest_of(const std::map<std::string, double>& places) {
  double highest = 0;
  for (const auto& place : places) highest = std::max(highest, place.second);
  return highest;
}

}  // namespace

void note_alarms(std::span<const std::vector<CounterSampleRow>> samples,
                 std::span<const CounterSeries> series, Measurements& run) {
  constexpr double nearly_always_us = 0.95e6;
  const std::vector<CounterRow>& counters = run.header.counters;
  std::map<std::pair<Place, std::optional<int>>, std::optional<double>> sizes;
  for (std::size_t row = 0; row < counters.size(); ++row)
    if (counters[row].on_switch.value_or(false) && !samples[row].empty() &&
        is_buffer_size(counters[row]))
      sizes[{place_of(counters[row]), counters[row].priority}] =
          static_cast<double>(samples[row].front().value.value_or(0));
  for (std::size_t row = 0; row < counters.size(); ++row) {
    const CounterRow& counter = counters[row];
    if (series[row].fault() != CounterSeries::Fault::none || series[row].count() == 0) continue;
    const auto note = [&](std::map<std::string, double>& places, double value, double least) {
      if (value < least) return;
      double& highest = places[place_of(counter).name()];
      highest = std::max(highest, value);
    };
    if (counter.meaning.find("pause_") != std::string::npos &&
        contains_any(counter.meaning, "pause_us pause_duration_us"))
      note(run.longest_pauses_s, series[row].longest_rise_s(nearly_always_us), storm_s);
    if (counter.meaning == "pause_storms") note(run.longest_pauses_s, storm_s, storm_s);
    if (counter.on_switch.value_or(false))
      note(run.fullest_buffers,
           share_of_buffer(counter, series[row].count(),
                           sizes[{place_of(counter), counter.priority}])
               .value_or(0),
           pressure);
  }
}

std::vector<Finding> find_alarms(const Measurements& run) {
  std::vector<Finding> findings;
  add_about_places(
      findings, run.longest_pauses_s,
      {.code = codes::pause_storm,
       .severity = Severity::warning,
       .advice = "Look for a receiver that has stopped, or a deadlock, behind these ports."},
      fmt::format("paused for at least {} on end",
                  format_seconds(highest_of(run.longest_pauses_s))));
  add_about_places(
      findings, run.fullest_buffers,
      {.code = codes::buffer_pressure,
       .severity = Severity::warning,
       .advice = "Pauses or drops are near; see to the ECN thresholds, or spread the load."},
      fmt::format("a buffer was up to {:.0f}% full", 100 * highest_of(run.fullest_buffers)));
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const EventRow& event : run.events) {
    const auto [entry, is_new] = places.try_emplace({event.code, event.subject}, findings.size());
    if (is_new)
      findings.push_back({event.code,
                          Severity::warning,
                          {event.subject},
                          event.summary,
                          "The figures include that time."});
    auto& evidence = findings[entry->second].evidence;
    ++evidence["events"];
    if (event.length_ns) evidence["seconds"] += seconds(Duration(*event.length_ns));
  }
  return findings;
}

}  // namespace crosstalk
