#pragma once

#include <string_view>

#include "analysis/fabric/port_health.hpp"
#include "bench/counters/series_list.hpp"

namespace crosstalk {

/// CSV, Prometheus text, SONiC's tables or the InfiniBand tools' output, told apart by content.
/// Only that of ibqueryerrors may have no series.
std::vector<SwitchSeries> parse_switch_text(std::string_view text);
/// The same, for judging the ports' health.
PortCounts parse_port_counts(std::string_view text);

}  // namespace crosstalk
