#include <fmt/format.h>

#include "analysis/render/heat_scale.hpp"
#include "analysis/reports/html/charts.hpp"
#include "core/units.hpp"

namespace crosstalk {

std::string pair_heat_map(const std::string& title, const std::vector<std::string>& nics,
                          const std::vector<PairRow>& pairs) {
  constexpr std::size_t most_labels = 16;
  const std::size_t side = std::min(nics.size(), most_heat_rows);
  std::map<std::pair<std::size_t, std::size_t>, const PairRow*> slowest;
  double fastest = 1;
  for (const PairRow& pair : pairs) {
    if (!pair.shows_rate()) continue;
    const PairRow*& kept =
        slowest[{pair.source * side / nics.size(), pair.destination * side / nics.size()}];
    if (kept == nullptr || pair.rate_bps < kept->rate_bps) kept = &pair;
    fastest = std::max(fastest, pair.rate_bps.value_or(0));
  }
  const Axis scale = fastest < 1e9 ? Axis::linear("slowest test (Mb/s)", 0, fastest, 1e6)
                                   : Axis::linear("slowest test (Gb/s)", 0, fastest, 1e9);
  const double width = heat_area.width / static_cast<double>(side);
  const double height = heat_area.height / static_cast<double>(side);
  Svg svg(title, 520, 340);
  svg.rectangle(heat_area, "#eeeeee", "not tested");
  for (const auto& [cell, pair] : slowest)
    svg.rectangle({heat_area.left + width * static_cast<double>(cell.second),
                   heat_area.top + height * static_cast<double>(cell.first), width, height},
                  heat_colour(scale.place(pair->rate_bps.value_or(0))),
                  fmt::format("{} to {}: {}", nics[pair->source], nics[pair->destination],
                              pair->rate_bps ? format_rate({*pair->rate_bps}) : "failed"));
  for (std::size_t row = 0; row < side; row += (side + most_labels - 1) / most_labels)
    svg.text({heat_area.left - 6, heat_area.top + (static_cast<double>(row) + 0.5) * height + 4},
             nics[(row * nics.size() + side - 1) / side], "end");
  svg.text({heat_area.left + heat_area.width / 2, heat_area.bottom() + 20},
           "destination, in the order of the sources", "middle");
  draw_heat_key(svg, scale);
  return svg.markup();
}

}  // namespace crosstalk
