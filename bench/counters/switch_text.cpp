#include "bench/counters/switch_text.hpp"

#include "bench/counters/csv_text.hpp"
#include "bench/counters/infiniband_text.hpp"
#include "bench/counters/prometheus_text.hpp"
#include "bench/counters/sonic_text.hpp"

namespace crosstalk {
namespace {

struct SwitchText {
  std::vector<SwitchSeries> series;
  bool omits_zeros = false;
  bool lists_switches = false;
};

SwitchText read_switch_text(std::string_view text) {
  SeriesList list;
  const auto of_tools = parse_infiniband_text(text);
  if (of_tools) {
    for (const InfinibandText::Count& count : of_tools->counts)
      list.add(count.counter, {{"switch", count.device}, {"port", count.port}}, count.value,
               count.is_level ? "gauge" : "counter");
  } else if (const auto of_sonic = parse_sonic_text(text)) {
    for (const SonicCount& count : *of_sonic)
      on_output_line(count.line, [&] {
        list.add(count.name, count.labels, count.value, count.is_level ? "gauge" : "",
                 count.heading);
      });
  } else if (is_prometheus_text(text)) {
    read_prometheus_series(text, list);
  } else {
    read_csv_series(text, list);
  }
  std::vector<SwitchSeries> series = std::move(list).finish();
  const bool omits_zeros = of_tools && of_tools->omits_zeros;
  if (series.empty() && !omits_zeros)
    throw InputError("the command printed no counters; it must write them to standard output");
  return {std::move(series), omits_zeros, of_tools && of_tools->lists_switches};
}

}  // namespace

std::vector<SwitchSeries> parse_switch_text(std::string_view text) {
  return read_switch_text(text).series;
}

PortCounts parse_port_counts(std::string_view text) {
  auto [series, omits_zeros, lists_switches] = read_switch_text(text);
  PortCounts read{.omits_zeros = omits_zeros, .lists_switches = lists_switches};
  for (auto& [row, value] : series)
    (value ? read.counts : read.without_value)
        .push_back({{std::move(row.host), std::move(row.nic)},
                    std::move(row.meaning),
                    std::move(row.source),
                    value ? static_cast<double>(value->whole) + value->fraction : 0});
  return read;
}

}  // namespace crosstalk
