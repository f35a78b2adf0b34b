#include <limits>

#include "analysis/render/svg.hpp"
#include "analysis/reports/html/charts.hpp"

namespace crosstalk {

std::string sweep_chart(const std::string& title, const std::vector<Sweep>& sweeps) {
  std::vector<std::string> names;
  std::vector<std::vector<Point>> lines;
  double smallest = std::numeric_limits<double>::infinity();
  Point largest;
  for (const Sweep& sweep : sweeps) {
    names.push_back(sweep.name);
    auto& line = lines.emplace_back();
    for (const SweepPoint& point : sweep.points) {
      if (point.job->row->size <= 0) continue;
      const Point at =
          line.emplace_back(Point{static_cast<double>(point.job->row->size), point.bandwidth()});
      smallest = std::min(smallest, at.x);
      largest = {std::max(largest.x, at.x), std::max(largest.y, at.y)};
    }
  }
  const double top = 40 + 16 * static_cast<double>(names.size());
  Svg svg(title, 520, top + 284);
  svg.legend(names, true, 1);
  const bool is_fast = largest.y >= 1e9;
  const std::string kind =
      sweeps.front().points.front().figures->bus_bandwidth ? "bus bandwidth" : "bandwidth";
  Plot plot(
      svg, {70, top, 415, 236}, Axis::for_sizes(smallest, largest.x),
      Axis::linear(kind + (is_fast ? " (GB/s)" : " (MB/s)"), 0, largest.y, is_fast ? 1e9 : 1e6));
  for (std::size_t i = 0; i < lines.size(); ++i) {
    plot.line(lines[i], series_style(i));
    plot.marks(lines[i], series_style(i));
  }
  return svg.markup();
}

}  // namespace crosstalk
