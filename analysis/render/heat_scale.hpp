#pragma once

#include <string>

#include "analysis/render/svg.hpp"

// What the heat maps share.
namespace crosstalk {

inline constexpr Box heat_area{70, 56, 350, 236};
inline constexpr std::size_t most_heat_rows = 48;

/// From light yellow to dark blue, falling steadily in lightness, so it needs no colour vision.
std::string heat_colour(double share);
void draw_heat_key(Svg& svg, const Axis& scale);

}  // namespace crosstalk
