#include "analysis/real_jobs/rate_series.hpp"

#include <cmath>

#include "analysis/render/svg.hpp"

namespace crosstalk {

void RateSeries::add(double time_s, double amount, double seconds) {
  if (!(seconds > 0 && amount >= 0 && std::isfinite(amount))) return;
  Part& part = parts_[static_cast<int>(std::clamp(time_s / width_s_, 0.0, points_ - 1.0))];
  part = {part.amount + amount, part.seconds + seconds, std::max(part.time_s, time_s)};
}

std::vector<Point> RateSeries::points() const {
  std::vector<Point> points;
  points.reserve(parts_.size());
  for (const auto& [number, part] : parts_)
    points.push_back({part.time_s, part.amount / part.seconds});
  return points;
}

std::string rate_chart(const std::string& title, const std::vector<RateLine>& lines,
                       const std::string& quantity, double unit) {
  std::vector<std::string> names;
  Point largest{1, unit / 1000};
  for (const RateLine& line : lines) {
    names.push_back(line.name);
    for (const Point& point : line.points)
      largest = {std::max(largest.x, point.x), std::max(largest.y, point.y)};
  }
  constexpr double hour = 3600;
  const bool is_long = largest.x > 2 * hour;
  const double top = 40 + 16 * static_cast<double>(names.size());
  Svg svg(title, 520, top + 284);
  svg.legend(names, true, 1);
  Plot plot(svg, {70, top, 425, 236},
            Axis::linear(is_long ? "time (h)" : "time (s)", 0, largest.x, is_long ? hour : 1),
            Axis::linear(quantity, 0, largest.y, unit));
  for (std::size_t i = 0; i < lines.size(); ++i) {
    plot.line(lines[i].points, series_style(i));
    plot.marks(lines[i].points, series_style(i));
  }
  return svg.markup();
}

}  // namespace crosstalk
