#include <limits>

#include "analysis/html/charts.hpp"
#include "analysis/html/svg.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr double left = 70;
constexpr double width = 960;

/// One phase's stretch of the time axis. The pauses between phases are left out.
struct Stretch {
  const JobTrial* trial;
  Style style;
  double begin = 0;

  [[nodiscard]] double length() const {
    return static_cast<double>(trial->end_ns - trial->begin_ns) * 1e-9;
  }
};

std::vector<Stretch> lay_out(const JobSummary& job) {
  std::vector<Stretch> stretches;
  job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
    for (const auto& [number, trial] : phases.trials)
      if (!trial->timeline.empty())
        stretches.push_back({trial, series_style(kind == "alone" ? 0 : 1)});
  });
  std::ranges::sort(stretches, {},
                    [](const Stretch& stretch) { return stretch.trial->window.phase; });
  for (std::size_t i = 1; i < stretches.size(); ++i)
    stretches[i].begin = stretches[i - 1].begin + stretches[i - 1].length();
  return stretches;
}

std::size_t buckets_for_each(const std::vector<Stretch>& stretches) {
  return std::max<std::size_t>(static_cast<std::size_t>(width) / 2 / stretches.size(), 1);
}

void draw_iterations(Svg& svg, Box box, const Axis& time, const std::vector<Stretch>& stretches,
                     bool is_lowest) {
  double low = std::numeric_limits<double>::infinity();
  double high = 0;
  for (const Stretch& stretch : stretches) {
    low = std::min(low, static_cast<double>(stretch.trial->sorted_ns.front()) * 1e-9);
    high = std::max(high, static_cast<double>(stretch.trial->sorted_ns.back()) * 1e-9);
  }
  Plot plot(svg, box, time, Axis::for_times("iteration time", low, high, true), is_lowest);
  for (const Stretch& stretch : stretches) {
    const std::vector<Point>& points = stretch.trial->timeline;
    const auto point_at = [&](std::size_t i) {
      return Point{stretch.begin + points[i].x, points[i].y};
    };
    plot.marks(thin(points.size(), buckets_for_each(stretches), point_at), stretch.style);
  }
}

struct CounterPanel {
  std::string meaning;
  std::string units;
  double highest = 0;
};

/// Counters that moved get a panel each. Those that stayed at zero are only named.
std::vector<CounterPanel> choose_panels(const std::vector<Stretch>& stretches,
                                        std::vector<std::string>& quiet) {
  std::map<std::string, CounterPanel> by_meaning;
  for (const Stretch& stretch : stretches)
    for (const auto& [meaning, total] : stretch.trial->counters)
      if (!total.rates.empty())
        by_meaning[meaning] = {
            meaning, total.units,
            std::max(by_meaning[meaning].highest, std::ranges::max(total.rates))};
  std::vector<CounterPanel> panels;
  for (const auto& [meaning, panel] : by_meaning) {
    if (panel.highest > 0)
      panels.push_back(panel);
    else
      quiet.push_back(meaning);
  }
  return panels;
}

Axis rate_axis(const CounterPanel& panel) {
  constexpr int steps = 3;
  if (panel.units != "bytes") return Axis::linear(panel.units + "/s", 0, panel.highest, 1, steps);
  const bool is_fast = panel.highest >= 1e9;
  return Axis::linear(is_fast ? "GB/s" : "MB/s", 0, panel.highest, is_fast ? 1e9 : 1e6, steps);
}

void draw_counter(Svg& svg, Box box, const Axis& time, const std::vector<Stretch>& stretches,
                  const CounterPanel& panel, bool is_lowest) {
  svg.text({box.left, box.top - 6}, panel.meaning + ", over the job's hosts");
  Plot plot(svg, box, time, rate_axis(panel), is_lowest);
  for (const Stretch& stretch : stretches) {
    const auto total = stretch.trial->counters.find(panel.meaning);
    if (total == stretch.trial->counters.end()) continue;
    const std::vector<double>& rates = total->second.rates;
    const double step = stretch.length() / static_cast<double>(rates.size());
    std::vector<Point> corners =
        thin(rates.size(), buckets_for_each(stretches), [&](std::size_t i) {
          return Point{stretch.begin + step * (static_cast<double>(i) + 0.5), rates[i]};
        });
    if (corners.empty()) continue;
    std::ranges::sort(corners, {}, &Point::x);
    corners.insert(corners.begin(), {stretch.begin, corners.front().y});
    corners.push_back({stretch.begin + stretch.length(), corners.back().y});
    plot.line(corners, stretch.style);
  }
}

}  // namespace

std::string timeline_chart(const std::string& title, const JobSummary& job) {
  constexpr double main_height = 180;
  constexpr double panel_height = 70;
  constexpr double gap = 32;
  const std::vector<Stretch> stretches = lay_out(job);
  std::vector<std::string> quiet;
  const std::vector<CounterPanel> panels = choose_panels(stretches, quiet);
  const Axis time = Axis::linear("time (s), with this job's windows side by side in the order run",
                                 0, stretches.back().begin + stretches.back().length(), 1, 16);

  Box box{left, 56, width, main_height};
  const double bottom = box.bottom() + (gap + panel_height) * static_cast<double>(panels.size());
  Svg svg(title, left + width + 26, bottom + 68);
  svg.legend({"alone", "together"}, true);
  draw_iterations(svg, box, time, stretches, panels.empty());
  for (const CounterPanel& panel : panels) {
    box = {left, box.bottom() + gap, width, panel_height};
    draw_counter(svg, box, time, stretches, panel, &panel == &panels.back());
  }
  if (!quiet.empty()) svg.text({left, bottom + 58}, "Zero throughout: " + join(quiet));
  return svg.markup();
}

}  // namespace crosstalk
