#include "analysis/render/heat_scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace crosstalk {

std::string heat_colour(double share) {
  static constexpr std::array<std::array<double, 3>, 4> stops{
      {{253, 240, 160}, {127, 190, 170}, {50, 120, 165}, {10, 30, 85}}};
  const double place = std::clamp(share, 0.0, 0.999999) * (stops.size() - 1);
  const auto stop = static_cast<std::size_t>(place);
  std::string colour = "#";
  for (std::size_t channel = 0; channel < 3; ++channel)
    colour +=
        fmt::format("{:02x}", std::lround(std::lerp(stops[stop][channel], stops[stop + 1][channel],
                                                    place - static_cast<double>(stop))));
  return colour;
}

void draw_heat_key(Svg& svg, const Axis& scale) {
  constexpr int shades = 40;
  constexpr double step = heat_area.height / shades;
  const double left = heat_area.right() + 14;
  for (int shade = 0; shade < shades; ++shade)
    svg.rectangle({left, heat_area.bottom() - (shade + 1) * step, 14, step + 0.5},
                  heat_colour((shade + 0.5) / shades));
  for (const double tick : scale.ticks())
    svg.text({left + 19, heat_area.bottom() - scale.place(tick) * heat_area.height + 4},
             scale.label(tick));
  svg.upright_text({left + 76, heat_area.top + heat_area.height / 2}, scale.title());
}

}  // namespace crosstalk
