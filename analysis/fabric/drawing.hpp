#pragma once

#include <span>
#include <string>

#include "topology/fabric.hpp"

namespace crosstalk {

/// An SVG of the fabric, tier above tier. Where a row would be crowded, a box stands for a run of
/// hosts or switches and a line for all the links between two boxes, so it stays under 500 kB.
///
/// `loads` is empty, or has by `LinkDirection::index` the share of its rate that it
/// carries. A line shows the highest of its links.
std::string draw_fabric(const Fabric& fabric, const std::string& title,
                        std::span<const double> loads = {});

}  // namespace crosstalk
