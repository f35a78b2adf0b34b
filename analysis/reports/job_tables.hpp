#pragma once

#include "analysis/render/text_table.hpp"
#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// Each job's times, bandwidths, slowdown and gain.
TextTable figures_table(const Summary& summary);
/// Each job's payload through NICs and inside hosts, and the NICs that it loaded.
TextTable traffic_table(const Summary& summary);
/// For the arms whose jobs compute.
TextTable gpu_table(const Summary& summary);

}  // namespace crosstalk
