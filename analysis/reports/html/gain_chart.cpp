#include <algorithm>

#include "analysis/render/svg.hpp"
#include "analysis/reports/html/charts.hpp"
#include "analysis/reports/summary_text.hpp"

namespace crosstalk {

std::string gain_chart(const std::string& title, const JobSummary& job) {
  std::vector<std::string> names{"each trial",
                                 "measured: " + format_estimate(job.gain, signed_percent)};
  std::vector<double> levels{job.gain->value};
  if (job.expected_gain) {
    names.push_back("predicted by the model: " + signed_percent(*job.expected_gain));
    levels.push_back(*job.expected_gain);
  }
  const auto [lowest, highest] = std::ranges::minmax(job.trial_gains, {}, &Point::y);
  const double last = job.trial_gains.back().x + 1;
  Svg svg(title, 520, 372);
  svg.legend(names, true, 1);
  Plot plot(svg, {70, 88, 425, 236}, Axis::linear("trial", 0, std::max(last, 5.0)),
            Axis::linear("gain (%)", std::min({lowest.y, levels.back(), 0.0}),
                         std::max({highest.y, levels.back(), 0.01}), 0.01));
  for (std::size_t i = 0; i < levels.size(); ++i)
    plot.line({{0, levels[i]}, {last, levels[i]}}, series_style(i + 1));
  plot.marks(job.trial_gains, series_style(0));
  return svg.markup();
}

}  // namespace crosstalk
