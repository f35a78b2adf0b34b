#include <limits>

#include "analysis/render/svg.hpp"
#include "analysis/reports/html/charts.hpp"

namespace crosstalk {
namespace {

/// A staircase whose corners all lie on the true CDF, finer in the tail, and ending at the maximum.
std::vector<Point> staircase(const Distribution& distribution) {
  constexpr int even_steps = 250;
  std::vector<double> shares;
  shares.reserve(even_steps + 4);
  for (int step = 0; step < even_steps; ++step)
    shares.push_back(static_cast<double>(step) / even_steps);
  shares.insert(shares.end(), {0.998, 0.999, 0.9999, 1});

  std::vector<Point> points;
  for (const double share : shares) {
    const std::int64_t ns = distribution.quantile(share);
    const double time = static_cast<double>(ns) * 1e-9;
    if (!points.empty() && points.back().x == time) continue;
    points.push_back({time, 100 * distribution.share_up_to(ns - 1)});
    points.push_back({time, 100 * distribution.share_up_to(ns)});
  }
  return points;
}

}  // namespace

std::string cdf_chart(const std::string& title, const std::vector<Curve>& curves) {
  std::vector<std::string> names;
  std::vector<std::vector<Point>> lines;
  double low = std::numeric_limits<double>::infinity();
  double high = 0;
  for (const Curve& curve : curves) {
    names.push_back(curve.distribution != nullptr ? curve.name : curve.name + " (no times)");
    auto& points = lines.emplace_back();
    if (curve.distribution == nullptr) continue;
    points = staircase(*curve.distribution);
    low = std::min(low, points.front().x);
    high = std::max(high, points.back().x);
  }

  constexpr std::size_t longest_in_half_a_row = 26;
  const std::size_t per_row =
      std::ranges::any_of(
          names, [](const std::string& name) { return name.size() > longest_in_half_a_row; })
          ? 1
          : 2;
  const std::size_t legend_rows = (curves.size() + per_row - 1) / per_row;
  const double top = 40 + 16 * static_cast<double>(legend_rows);
  Svg svg(title, 520, top + 284);
  svg.legend(names, false, per_row);
  Plot plot(svg, {70, top, 425, 236}, Axis::for_times("iteration time", low, high, false),
            Axis::linear("iterations at or below (%)", 0, 100));
  for (std::size_t i = 0; i < lines.size(); ++i)
    if (!lines[i].empty()) plot.line(lines[i], series_style(i));
  return svg.markup();
}

}  // namespace crosstalk
