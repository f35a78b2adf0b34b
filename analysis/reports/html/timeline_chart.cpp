#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "analysis/render/svg.hpp"
#include "analysis/reports/counter_tables.hpp"
#include "analysis/reports/html/charts.hpp"

namespace crosstalk {
namespace {

constexpr double plot_left = 70;
constexpr double timeline_width = 960;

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
  return std::max<std::size_t>(static_cast<std::size_t>(timeline_width) / 2 / stretches.size(), 1);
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
  bool is_peak = false;
  double highest = 0;
};

/// Counters that moved get a panel each, pauses and marks first. PFC and ECN get one wherever they
/// could be read, since it matters that they stayed still. The table below has the others.
std::vector<CounterPanel> choose_panels(const std::vector<Stretch>& stretches) {
  constexpr std::size_t most_panels = 12;
  std::map<std::string, CounterPanel> by_meaning;
  for (const Stretch& stretch : stretches)
    for (const auto& [meaning, total] : stretch.trial->counters)
      if (!total.rates.empty())
        by_meaning[meaning] = {
            meaning, total.units, total.is_peak,
            std::max(by_meaning[meaning].highest, std::ranges::max(total.rates))};
  const auto highest = [&](const std::string& meaning) {
    const auto found = by_meaning.find(meaning);
    return found == by_meaning.end() ? 0 : found->second.highest;
  };
  // Up to four counters tell of the same traffic, and the one that saw most of it speaks for all.
  const auto is_outdone = [&](const std::string& meaning) {
    const std::string way = meaning.ends_with("_in") ? "in" : "out";
    if (meaning == "rdma_packets_" + way) return highest("rdma_bytes_" + way) > 0;
    const std::array rivals{"wire_bytes_" + way, "rdma_bytes_" + way, "bytes_" + way};
    return std::ranges::count(rivals, meaning) > 0 &&
           meaning != std::ranges::max(rivals, {}, highest);
  };
  std::vector<CounterPanel> panels;
  for (auto [meaning, panel] : by_meaning) {
    if (panel.highest == 0 && (meaning == "pause_frames_in" || meaning == "rdma_ecn_marks_in"))
      panel.highest = 1;
    if (panel.highest > 0 && !is_one_priority(meaning) && !is_outdone(meaning))
      panels.push_back(panel);
  }
  std::ranges::stable_sort(panels, {},
                           [](const CounterPanel& panel) { return topic_of(panel.meaning); });
  if (panels.size() > most_panels) panels.resize(most_panels);
  return panels;
}

Axis rate_axis(const CounterPanel& panel) {
  constexpr int steps = 3;
  constexpr std::array<std::string_view, 5> prefixes{"", "k", "M", "G", "T"};
  const bool is_time = panel.units == "us";
  const auto power = static_cast<std::size_t>(
      is_time ? 1 : std::clamp(std::log10(panel.highest) / 3, 0.0, prefixes.size() - 1.0));
  const std::string unit =
      is_time ? "ms"
      : panel.units == "bytes"
          ? fmt::format("{}B", prefixes.at(power))
          : fmt::format("{}{}{}", prefixes.at(power), power > 0 ? " " : "", panel.units);
  return Axis::linear(unit + (panel.is_peak ? "" : "/s"), 0, panel.highest,
                      std::pow(1000.0, static_cast<double>(power)), steps);
}

std::string caption_of(const CounterPanel& panel) {
  if (!panel.meaning.starts_with("switch_")) return panel.meaning + ", summed over the job's hosts";
  return panel.meaning + (panel.is_peak ? ", at the highest port" : ", summed over the switches");
}

void draw_counter(Svg& svg, Box box, const Axis& time, const std::vector<Stretch>& stretches,
                  const CounterPanel& panel, bool is_lowest) {
  svg.text({box.left, box.top - 6}, caption_of(panel));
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
  const std::vector<CounterPanel> panels = choose_panels(stretches);
  const Axis time = Axis::linear("time (s), with this job's windows side by side in the order run",
                                 0, stretches.back().begin + stretches.back().length(), 1, 16);

  Box box{plot_left, 56, timeline_width, main_height};
  const double bottom = box.bottom() + (gap + panel_height) * static_cast<double>(panels.size());
  Svg svg(title, plot_left + timeline_width + 26, bottom + 48);
  svg.legend({"alone", "together"}, true);
  draw_iterations(svg, box, time, stretches, panels.empty());
  for (const CounterPanel& panel : panels) {
    box = {plot_left, box.bottom() + gap, timeline_width, panel_height};
    draw_counter(svg, box, time, stretches, panel, &panel == &panels.back());
  }
  return svg.markup();
}

}  // namespace crosstalk
