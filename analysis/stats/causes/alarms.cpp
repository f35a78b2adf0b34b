#include "analysis/stats/causes/alarms.hpp"

#include <algorithm>

#include "analysis/stats/recorded_links.hpp"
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

using PlacePeaks = std::map<std::string, PlacePeak>;

void add_about_places(std::vector<Finding>& findings, const PlacePeaks& places, Finding finding,
                      const std::string& trouble) {
  if (places.empty()) return;
  for (const auto& [name, peak] : places) {
    finding.subjects.push_back(peak.place);
    finding.evidence[name] = peak.value;
  }
  finding.summary = fmt::format("{}: {}.", some_of(finding.subjects), trouble);
  findings.push_back(std::move(finding));
}

double highest_of(const PlacePeaks& places) {
  double highest = 0;
  for (const auto& place : places) highest = std::max(highest, place.second.value);
  return highest;
}

Subject subject_of(const CounterRow& counter) {
  const Place place = place_of(counter);
  return counter.on_switch.value_or(false) ? Subject::other(place.name()) : place.subject();
}

/// /events has only the name. A flap names the NIC where its link is not known.
Subject subject_of(const EventRow& event, const RecordHeader& header, RecordedLinks& links) {
  const FindingCode code(event.code);
  if (code == codes::bandwidth_drop) return Subject::of_job(event.subject);
  for (const RankRow& rank : header.ranks)
    if (rank.host + '/' + rank.nic_label() == event.subject)
      return Subject::of_nic(event.subject, rank.host);
  return code == codes::link_flap ? links.subject(event.subject) : Subject::other(event.subject);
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
    const auto note = [&](PlacePeaks& places, double value, double least) {
      if (value < least) return;
      PlacePeak& peak = places[place_of(counter).name()];
      peak = {subject_of(counter), std::max(peak.value, value)};
    };
    if (counts_pause_time(counter))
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
       .advice = "Check behind these ports for a stalled receiver or a PFC deadlock, and check "
                 "that the PFC watchdog is on."},
      fmt::format("paused continuously for at least {} (alarm at {})",
                  format_seconds(highest_of(run.longest_pauses_s)), format_seconds(storm_s)));
  add_about_places(
      findings, run.fullest_buffers,
      {.code = codes::buffer_pressure,
       .severity = Severity::warning,
       .advice = "PFC pauses or drops are close. Check the ECN thresholds, or spread the load."},
      fmt::format("a buffer was up to {:.0f}% full (alarm at {:.0f}%)",
                  100 * highest_of(run.fullest_buffers), 100 * pressure));
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  RecordedLinks links(run.header);
  for (const EventRow& event : run.events) {
    const auto [entry, is_new] = places.try_emplace({event.code, event.subject}, findings.size());
    if (is_new)
      findings.push_back(
          {FindingCode(event.code),
           Severity::warning,
           {subject_of(event, run.header, links)},
           event.summary,
           "The figures include that time. Run `crosstalk accept` to check the links."});
    auto& evidence = findings[entry->second].evidence;
    ++evidence["events"];
    if (event.length_ns) evidence["seconds"] += seconds(Duration(*event.length_ns));
  }
  return findings;
}

}  // namespace crosstalk
