#pragma once

#include <array>
#include <span>
#include <string>

#include "analysis/render/svg.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// An SVG of the fabric, tier above tier. Where a row would be crowded, a box stands for a run of
/// hosts or switches and a line for all the links between two boxes, so it stays under 500 kB.
///
/// `loads` is empty, or has by `LinkDirection::index` the share of its rate that it
/// carries. A line shows the highest of its links.
std::string draw_fabric(const Fabric& fabric, const std::string& title,
                        std::span<const double> loads = {});

/// Faults are thicker too, so colour is not the only sign.
struct FaultLook {
  std::string_view name;
  std::string_view colour;
  double thickness;
};
inline constexpr auto fault_looks = std::to_array<FaultLook>(
    {{"healthy", "#d3dde3", 1}, {"untested", "#f0c43c", 2}, {"faulty", "#d81b1b", 5}});

/// The same, with each link as `fault_looks` has it at that link's index in `looks`.
std::string draw_faults(const Fabric& fabric, const std::string& title, std::span<const int> looks);
void draw_fault_key(Svg& svg, double top);

}  // namespace crosstalk
