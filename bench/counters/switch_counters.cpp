#include "bench/counters/switch_counters.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "bench/counters/shell_command.hpp"
#include "bench/counters/switch_text.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

std::vector<SwitchSeries> fetch(const std::string& command, Duration time_limit) {
  return located("--switch-counters",
                 [&] { return parse_switch_text(output_of_command(command, time_limit)); });
}

}  // namespace

SwitchCounters::SwitchCounters(std::string command, Duration interval)
    : command_(std::move(command)),
      time_limit_(std::max<Duration>(std::chrono::seconds(10), interval)) {
  for (SwitchSeries& series : fetch(command_, time_limit_)) {
    row_of_source_[series.row.source] = rows().size();
    add_row(std::move(series.row));
  }
}

CounterSet::Values SwitchCounters::read() const {
  Values values(rows().size());
  try {
    for (const SwitchSeries& series : fetch(command_, time_limit_))
      if (const auto row = row_of_source_.find(series.row.source); row != row_of_source_.end())
        values[row->second] = series.value;
      else if (!std::exchange(has_met_new_series_, true))
        fmt::print(
            stderr,
            "crosstalk: warning: --switch-counters: {} is not recorded, nor any other series "
            "that the first call lacked; print the counters that are zero too\n",
            series.row.source);
  } catch (const std::exception& failure) {
    if (!std::exchange(has_warned_, true))
      fmt::print(stderr, "crosstalk: warning: {}; the run goes on without that sample\n",
                 failure.what());
  }
  return values;
}

}  // namespace crosstalk
