#include "analysis/fabric/drawing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/fabric/drawing_layout.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr double drawing_width = 1000;

/// Heavier loads are thicker too, so colour is not the only sign.
struct LoadBand {
  double from;
  std::string_view name;
  std::string_view colour;
  double thickness;
};
constexpr auto load_bands = std::to_array<LoadBand>({{0, "idle", "#c8c8c8", 0.8},
                                                     {1e-9, "under 50%", "#56b4e9", 1.5},
                                                     {0.5, "50–90%", "#0072b2", 2.5},
                                                     {0.9, "90% or more", "#d55e00", 4}});

LoadBand band_of(double load) {
  const LoadBand* found = load_bands.data();
  for (const LoadBand& band : load_bands)
    if (load >= band.from) found = &band;
  return *found;
}

struct DrawnLinks {
  std::pair<int, int> groups;
  int links = 0;
  double load = 0;
  bool notional = false;
};

double load_of(std::span<const double> loads, int link) {
  return loads.empty() ? 0
                       : std::max(loads[LinkDirection::up(link).index()],
                                  loads[LinkDirection::down(link).index()]);
}

/// The most loaded come last, to be drawn on top.
std::vector<DrawnLinks> bundle_links(const Fabric& fabric, const DrawingLayout& layout,
                                     std::span<const double> loads) {
  std::map<std::pair<int, int>, DrawnLinks> by_ends;
  for (int index = 0; index < std::ssize(fabric.links); ++index) {
    const Fabric::Link& link = fabric.links[index];
    const std::pair<int, int> ends =
        std::minmax(layout.group_of_node[link.lower], layout.group_of_node[link.upper]);
    if (ends.first == ends.second) continue;
    DrawnLinks& bundle = by_ends[ends];
    bundle = {ends, bundle.links + 1, std::max(bundle.load, load_of(loads, index)), link.notional};
  }
  std::vector<DrawnLinks> bundles;
  bundles.reserve(by_ends.size());
  for (const auto& entry : by_ends) bundles.push_back(entry.second);
  std::ranges::stable_sort(bundles, {}, &DrawnLinks::load);
  return bundles;
}

Point top_centre(const Box& box) { return {box.left + box.width / 2, box.top}; }

/// A bow from `one` to `other`, which stands off by `bulge` in the middle.
std::vector<Point> bow(Point one, Point other, Point bulge) {
  std::vector<Point> points;
  for (const double along : {0.0, 0.05, 0.2, 0.5, 0.8, 0.95, 1.0}) {
    const double off = 2 * std::sqrt(along * (1 - along));
    points.push_back({std::lerp(one.x, other.x, along) + bulge.x * off,
                      std::lerp(one.y, other.y, along) + bulge.y * off});
  }
  return points;
}

/// A torus's closing links would hide behind the boxes between their ends.
std::vector<Point> torus_polyline(const Box& one, const Box& other) {
  const Point from{top_centre(one).x, one.top + one.height / 2};
  const Point to{top_centre(other).x, other.top + other.height / 2};
  if (to.x - from.x > drawing_width / 2) return bow(top_centre(one), top_centre(other), {0, -14});
  if (to.y - from.y > 3 * one.height)
    return bow({one.right(), from.y}, {one.right(), to.y}, {10, 0});
  return {from, to};
}

std::vector<Point> polyline(const Box& lower, const Box& upper) {
  if (lower.top == upper.top) return bow(top_centre(lower), top_centre(upper), {0, -16});
  return {top_centre(lower), {top_centre(upper).x, upper.bottom()}};
}

/// `band_for` says how a line looks, by the highest of its links' `loads`.
void draw_links(Svg& svg, const Fabric& fabric, const DrawingLayout& layout,
                std::span<const double> loads, LoadBand (*band_for)(double)) {
  const std::vector<DrawnLinks> bundles = bundle_links(fabric, layout, loads);
  const double thinning = bundles.size() > 150 ? 0.5 : 1;
  for (const DrawnLinks& bundle : bundles) {
    const Box& one = layout.groups[bundle.groups.first].box;
    const Box& other = layout.groups[bundle.groups.second].box;
    const LoadBand plain{0, "", "#8a8a8a", bundle.links > 1 ? 2.0 : 1.0};
    const LoadBand band = loads.empty() ? plain : band_for(bundle.load);
    svg.line(fabric.torus_shape.empty() ? polyline(one, other) : torus_polyline(one, other),
             {band.colour, bundle.notional ? "4 4" : "none"}, band.thickness * thinning);
  }
}

std::string busiest_links(const Fabric& fabric, std::span<const double> loads) {
  double highest = 0;
  for (const double load : loads) highest = std::max(highest, load);
  if (highest <= 0) return "No link is loaded.";
  std::vector<std::string> names;
  int others = 0;
  for (int link = 0; link < std::ssize(fabric.links); ++link) {
    if (load_of(loads, link) < 0.995 * highest) continue;
    if (names.size() < 3)
      names.push_back(fabric.link_name(link));
    else
      ++others;
  }
  return fmt::format("Busiest, at {:.0f}%: {}{}.", 100 * highest, join(names),
                     others > 0 ? fmt::format(" and {} more", others) : "");
}

void draw_legend(Svg& svg, double top) {
  svg.text({8, top + 4}, "Share of a link's rate in use:");
  double left = 200;
  for (const LoadBand& band : load_bands) {
    svg.line({{left, top}, {left + 28, top}}, {band.colour, "none"}, band.thickness);
    svg.text({left + 34, top + 4}, band.name);
    left += 130;
  }
}

void draw_boxes(Svg& svg, const DrawingLayout& layout) {
  constexpr auto fills = std::to_array<std::string_view>({"#e4e4e4", "#cfe6f5", "#f6f0dc"});
  for (const auto& group : layout.groups) {
    svg.rectangle(group.box, fills.at(static_cast<std::size_t>(group.kind)), group.tooltip);
    svg.text({top_centre(group.box).x, group.box.top + 15}, group.label, "middle");
  }
  for (const auto& caption : layout.captions) svg.text(caption.at, caption.text);
}

}  // namespace

void draw_fault_key(Svg& svg, double top) {
  double left = 8;
  for (const FaultLook& look : fault_looks) {
    svg.rectangle({left, top - 6, 12, 12}, look.colour);
    svg.text({left + 18, top + 4}, look.name);
    left += 100;
  }
}

std::string draw_faults(const Fabric& fabric, const std::string& title,
                        std::span<const int> looks) {
  std::vector<double> by_direction;
  for (const int look : looks) by_direction.insert(by_direction.end(), 2, look);
  const DrawingLayout layout = lay_out(fabric, drawing_width, 72);
  Svg svg(title, drawing_width, layout.bottom + 16);
  draw_fault_key(svg, 36);
  draw_links(svg, fabric, layout, by_direction, [](double index) {
    const FaultLook& look = fault_looks.at(static_cast<std::size_t>(index));
    return LoadBand{index, look.name, look.colour, look.thickness};
  });
  draw_boxes(svg, layout);
  return svg.markup();
}

std::string draw_fabric(const Fabric& fabric, const std::string& title,
                        std::span<const double> loads) {
  constexpr double line_height = 18;
  const DrawingLayout layout = lay_out(fabric, drawing_width, loads.empty() ? 52 : 72);
  std::vector<std::string> footnotes;
  if (!loads.empty()) footnotes.push_back(busiest_links(fabric, loads));
  if (layout.is_condensed)
    footnotes.push_back(
        fmt::format("A box stands for several, and is named after the first. A line stands for {} "
                    "between two boxes.",
                    loads.empty() ? "all the links" : "the busiest link"));
  Svg svg(title, drawing_width,
          layout.bottom + 16 + line_height * static_cast<double>(footnotes.size()));
  if (!loads.empty()) draw_legend(svg, 36);
  draw_links(svg, fabric, layout, loads, band_of);
  draw_boxes(svg, layout);
  double baseline = layout.bottom + 6;
  for (const std::string& footnote : footnotes) svg.text({8, baseline += line_height}, footnote);
  return svg.markup();
}

}  // namespace crosstalk
