#include <fmt/format.h>

#include "analysis/render/svg.hpp"
#include "analysis/reports/html/charts.hpp"
#include "core/units.hpp"

namespace crosstalk {

std::string step_chart(const std::string& title, const StepTimeline& timeline) {
  constexpr std::size_t most_lanes = 64;
  constexpr double row = 16;
  const std::size_t lanes = std::min(timeline.size(), most_lanes);
  std::vector<std::string> labels;
  for (const TimelineLane& lane : timeline)
    for (const TimelineLane::Span& span : lane.spans)
      if (std::ranges::count(labels, span.label) == 0) labels.push_back(span.label);
  const std::size_t legend_rows = (labels.size() + 2) / 3;
  const Box box{150, 44 + 18 * static_cast<double>(legend_rows), 350,
                row * static_cast<double>(lanes)};
  const Axis time = Axis::for_times("time in the step", 0, length_of(timeline), true);
  const auto x_of = [&](double at) { return box.left + box.width * time.place(at); };
  Svg svg(title, 520, box.bottom() + 64);
  svg.legend(labels, false, 3);
  for (std::size_t index = 0; index < lanes; ++index) {
    const TimelineLane& lane = timeline[index];
    const double top = box.top + row * static_cast<double>(index);
    svg.text({box.left - 6, top + row - 4},
             timeline.back().stage > 0 ? fmt::format("stage {} {}", lane.stage, lane.dimension)
                                       : lane.dimension,
             "end");
    double drawn_to = 0;
    for (const TimelineLane::Span& span : lane.spans) {
      if (x_of(span.end_s) < drawn_to + 0.5) continue;
      const double left = x_of(span.start_s);
      drawn_to = std::max(x_of(span.end_s), left + 0.5);
      svg.rectangle({left, top + 2, std::max(drawn_to - left - 0.5, 0.5), row - 4},
                    series_style(std::ranges::find(labels, span.label) - labels.begin()).colour,
                    fmt::format("{}: {}", span.label, format_seconds(span.end_s - span.start_s)));
    }
  }
  for (const double tick : time.ticks())
    svg.text({x_of(tick), box.bottom() + 16}, time.label(tick), "middle");
  svg.text({box.left + box.width / 2, box.bottom() + 34}, time.title(), "middle");
  if (timeline.size() > lanes)
    svg.text({8, box.bottom() + 54},
             fmt::format("{} more rows are in the JSON report.", timeline.size() - lanes));
  return svg.markup();
}

}  // namespace crosstalk
