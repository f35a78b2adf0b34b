#pragma once

#include <string_view>

#include "bench/counters/series_list.hpp"

namespace crosstalk {

/// Whether it is in Prometheus's or OpenMetrics's text format, rather than a table.
bool is_prometheus_text(std::string_view text);
/// Leaves out histograms and summaries.
void read_prometheus_series(std::string_view text, SeriesList& list);

}  // namespace crosstalk
