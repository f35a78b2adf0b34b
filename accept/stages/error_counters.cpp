#include "accept/stages/error_counters.hpp"

#include <map>

#include "analysis/stats/counter_series.hpp"
#include "analysis/stats/traffic.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// The finding that a counter's growth calls for, or nothing.
std::string_view code_of(const CounterRow& counter) {
  const std::string name = lower(counter.meaning);
  if (counter.gauge.value_or(false)) return "";
  if (contains_any(name, "link_down link_recoveries link_error_recovery flap"))
    return codes::link_flap;
  return contains_any(name, "errors_in rx_errors rcv_errors inerrors symbol_err crc fcs")
             ? codes::link_errors
             : "";
}

}  // namespace

ErrorGrowth::ErrorGrowth(const RankContext& context, const SwitchRequest& switches)
    : context_(context), counters_(find_counters(context, switches)) {
  samplers_.start_switches();
  samplers_.start_own(std::chrono::seconds(10));
}

std::vector<Finding> ErrorGrowth::finish(const std::vector<std::string>& cables,
                                         std::vector<std::string>& untested) {
  samplers_.stop();
  const std::vector<CounterSampleRow> own = samplers_.rows(0, ClockMap(began_, {now()}));
  std::map<int, std::vector<CounterSampleRow>> samples;
  context_.world.collect(
      std::ssize(own), [&](std::int64_t row) { return own[row]; },
      [&](const std::vector<CounterSampleRow>& batch) {
        for (const CounterSampleRow& sample : batch) samples[sample.counter].push_back(sample);
      });
  if (!context_.world.is_first()) return {};

  std::map<Place, std::string> cable_at;
  for (std::size_t rank = 0; rank < cables.size(); ++rank)
    cable_at[place_of(context_.ranks[rank])] = cables[rank];
  std::vector<Finding> findings;
  bool reads_nics = false;
  bool reads_switches = false;
  for (const auto& [row, readings] : samples) {
    const CounterRow& counter = counters_.rows[row];
    const CounterSeries series(counter, readings);
    const std::string code(code_of(counter));
    if (code.empty() || series.fault() == CounterSeries::Fault::unread) continue;
    const Place place = place_of(counter);
    const std::string cable = cable_at.contains(place) ? cable_at[place] : place.name();
    if (series.fault() != CounterSeries::Fault::none) {
      findings.push_back(
          {code,
           Severity::warning,
           {cable},
           fmt::format("{} of {} {}, so its growth is not known.", counter.meaning, place.name(),
                       series.fault() == CounterSeries::Fault::stuck ? "stands at its ceiling"
                                                                     : "was reset during the test"),
           "Clear the counters, and test again."});
      continue;
    }
    (counter.on_switch.value_or(false) ? reads_switches : reads_nics) |= code == codes::link_errors;
    if (series.count() == 0) continue;
    findings.push_back({code,
                        Severity::error,
                        {cable},
                        fmt::format("{} of {} grew by {:.0f} during the test.", counter.meaning,
                                    place.name(), series.count()),
                        "Clean or replace the cable and its transceivers.",
                        {{counter.meaning, series.count()}}});
  }
  if (!reads_nics) untested.emplace_back("the NICs' error counters, because they cannot be read");
  if (!reads_switches)
    untested.push_back(fmt::format("the switches' error counters, because {}",
                                   counters_.switches.empty()
                                       ? "no --switch-counters command was given"
                                       : "no series is named like rx_errors, crc or fcs"));
  return findings;
}

}  // namespace crosstalk
