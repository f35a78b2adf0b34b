#pragma once

#include "analysis/stats/summary.hpp"

namespace crosstalk {

struct SweepPoint {
  const JobSummary* job = nullptr;
  const Figures* figures = nullptr;

  /// The bus bandwidth, or the algorithm's where the pattern has none.
  [[nodiscard]] double bandwidth() const {
    return figures->bus_bandwidth.value_or(figures->algorithm_bandwidth.value_or(0));
  }
};

/// One job's `alone` or `together` figures in the arms that differ only in size, by rising size.
struct Sweep {
  std::string name;
  std::vector<SweepPoint> points;  ///< at least one
};

std::vector<Sweep> size_sweeps(const Summary& summary);
/// Whether it has two sizes above zero.
bool is_drawable(const Sweep& sweep);

}  // namespace crosstalk
