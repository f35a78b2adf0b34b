#include "accept/error_growth.hpp"

#include <map>

#include "analysis/counter_series.hpp"
#include "analysis/traffic.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// The finding that a counter's growth calls for, or nothing.
std::string_view code_of(const CounterRow& counter) {
  const auto has = [&](std::string_view part) {
    return counter.meaning.find(part) != std::string::npos;
  };
  if (counter.gauge.value_or(false)) return "";
  if (has("link_down") || has("link_recoveries") || has("flap")) return "link-flap";
  return has("errors_in") || has("symbol_err") || has("crc") || has("fcs") ? "link-errors" : "";
}

}  // namespace

ErrorGrowth::ErrorGrowth(const Site& site, const SwitchRequest& switches)
    : site_(site), counters_(survey_counters(site, switches)) {
  samplers_.start_switches();
  samplers_.start_own(std::chrono::seconds(10));
}

std::vector<Finding> ErrorGrowth::finish(const std::vector<std::string>& cables,
                                         std::vector<std::string>& untested) {
  samplers_.stop();
  const std::vector<CounterSampleRow> own = samplers_.rows(0, ClockMap(began_, {now()}));
  std::map<int, std::vector<CounterSampleRow>> samples;
  site_.world.collect(
      std::ssize(own), [&](std::int64_t row) { return own[row]; },
      [&](const std::vector<CounterSampleRow>& batch) {
        for (const CounterSampleRow& sample : batch) samples[sample.counter].push_back(sample);
      });
  if (!site_.world.is_first()) return {};

  std::map<Place, std::string> cable_at;
  for (std::size_t rank = 0; rank < cables.size(); ++rank)
    cable_at[place_of(site_.ranks[rank])] = cables[rank];
  std::vector<Finding> findings;
  bool reads_nics = false;
  for (const auto& [row, readings] : samples) {
    const CounterRow& counter = counters_.rows[row];
    const CounterSeries series(counter, readings);
    const std::string code(code_of(counter));
    if (code.empty() || series.fault() != CounterSeries::Fault::none) continue;
    const Place place = place_of(counter);
    reads_nics = reads_nics || (cable_at.contains(place) && code == "link-errors");
    if (series.count() == 0) continue;
    findings.push_back({code,
                        Severity::error,
                        {cable_at.contains(place) ? cable_at[place] : place.name()},
                        fmt::format("{} of {} grew by {:.0f} during the test.", counter.meaning,
                                    place.name(), series.count()),
                        "Clean or replace the cable and its transceivers.",
                        {{counter.meaning, series.count()}}});
  }
  if (!reads_nics) untested.emplace_back("the NICs' error counters, because they cannot be read");
  if (counters_.switches.empty())
    untested.emplace_back(
        "the switches' error counters, because no --switch-counters command was given");
  return findings;
}

}  // namespace crosstalk
