#pragma once

#include <string_view>

#include "bench/counters/series_list.hpp"

namespace crosstalk {

/// A table under a header that has a column of switches or of ports.
void read_csv_series(std::string_view text, SeriesList& list);

}  // namespace crosstalk
