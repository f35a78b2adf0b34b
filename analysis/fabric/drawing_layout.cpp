#include "analysis/fabric/drawing_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/fabric/cost.hpp"
#include "topology/port_names.hpp"

namespace crosstalk {
namespace {

constexpr double box_height = 22;
constexpr std::size_t most_in_row = 16;
constexpr std::size_t most_when_condensed = 8;

std::size_t run_length(std::size_t items, std::size_t most_alone) {
  return items <= most_alone ? 1 : (items + most_when_condensed - 1) / most_when_condensed;
}

/// As much of a name as fits. Names differ at their ends.
std::string fitted(std::string name, double width) {
  constexpr double letter_width = 7;
  const auto room = static_cast<std::size_t>(std::max(width / letter_width, 2.0));
  if (name.size() <= room) return name;
  const std::size_t number = name.find_last_not_of("0123456789") + 1;
  if (room < 6 && number < name.size() && name.size() - number <= room) return name.substr(number);
  name.erase(0, name.size() - room + 1);
  while (!name.empty() && (name.front() & 0xc0) == 0x80) name.erase(0, 1);
  return "…" + name;
}

/// The names' ends, or else their numbers, or else their places: the first that tells them apart.
std::vector<std::string> distinct_labels(const std::vector<std::string>& names, double width) {
  std::vector<std::string> labels(names.size());
  for (const bool by_numbers : {false, true}) {
    std::ranges::transform(names, labels.begin(), [&](const std::string& name) {
      return fitted(by_numbers ? numbers_in(name) : name, width);
    });
    if (std::set(labels.begin(), labels.end()).size() == labels.size()) return labels;
  }
  for (std::size_t place = 0; place < labels.size(); ++place)
    labels[place] = fmt::format("#{}", place + 1);
  return labels;
}

/// The numbers 0 to count - 1, in the order of their keys.
template <class Key>
std::vector<int> ordered(int count, Key key) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);
  return order;
}

class TierLayout {
 public:
  TierLayout(const Fabric& fabric, double width) : fabric_(fabric), width_(width) {
    layout_.group_of_node.assign(fabric.node_count(), -1);
  }

  DrawingLayout build(double top) && {
    // Deeper fabrics are chains or meshes, whose further tiers share the top row.
    constexpr int most_rows = 6;
    constexpr double spacing = 110;
    int rows = 0;
    for (const auto& one : fabric_.switches) rows = std::max(rows, std::min(one.tier, most_rows));
    const std::vector<int> hosts = ordered(fabric_.host_count(), [&](int host) {
      return std::pair{fabric_.hosts[host].pod, fabric_.nics[fabric_.hosts[host].first_nic].leaf};
    });
    add_hosts(hosts, top + spacing * rows);
    for (int row = 1; row <= rows; ++row) {
      std::vector<int> switches;
      for (const int index : by_place_of_neighbours())
        if (std::min(fabric_.switches[index].tier, most_rows) == row) switches.push_back(index);
      add_switches(switches, row, top + spacing * (rows - row));
    }
    layout_.bottom = top + spacing * rows + box_height;
    return std::move(layout_);
  }

 private:
  /// Switches, by the leftmost box so far that each is cabled to.
  [[nodiscard]] std::vector<int> by_place_of_neighbours() const {
    std::vector<double> leftmost(fabric_.node_count(), width_);
    for (const Fabric::Link& link : fabric_.links)
      if (const int below = layout_.group_of_node[link.lower]; below >= 0)
        leftmost[link.upper] = std::min(leftmost[link.upper], layout_.groups[below].box.left);
    return ordered(static_cast<int>(fabric_.switches.size()),
                   [&](int index) { return leftmost[fabric_.node_of_switch(index)]; });
  }

  /// Gives the group of each name.
  std::vector<int> add_row(const std::vector<std::string>& names, DrawingLayout::Kind kind,
                           double top) {
    constexpr double margin = 104;
    const std::size_t run = run_length(names.size(), most_in_row);
    const std::size_t boxes = (names.size() + run - 1) / run;
    const double pitch = (width_ - margin - 8) / static_cast<double>(boxes);
    const double box_width = std::min(pitch * 0.88, 130.0);
    layout_.is_condensed |= run > 1;
    if (run > 1) layout_.captions.push_back({{8, top + 30}, fmt::format("{} in a box", run)});
    std::vector<std::string> firsts;
    for (std::size_t first = 0; first < names.size(); first += run) firsts.push_back(names[first]);
    const std::vector<std::string> labels = distinct_labels(firsts, box_width);
    std::vector<int> groups;
    for (std::size_t box = 0; box < boxes; ++box) {
      const std::size_t first = box * run;
      const std::size_t count = std::min(run, names.size() - first);
      const double centre = margin + pitch * (static_cast<double>(box) + 0.5);
      groups.insert(groups.end(), count, static_cast<int>(layout_.groups.size()));
      layout_.groups.push_back(
          {{centre - box_width / 2, top, box_width, box_height},
           kind,
           labels[box],
           count == 1 ? names[first] : names[first] + " … " + names[first + count - 1]});
    }
    return groups;
  }

  void add_hosts(const std::vector<int>& hosts, double top) {
    std::vector<std::string> names;
    names.reserve(hosts.size());
    for (const int host : hosts) names.push_back(fabric_.hosts[host].name);
    const std::vector<int> groups = add_row(names, DrawingLayout::Kind::host, top);
    for (std::size_t i = 0; i < hosts.size(); ++i)
      std::fill_n(layout_.group_of_node.begin() + fabric_.hosts[hosts[i]].first_nic,
                  fabric_.hosts[hosts[i]].nic_count, groups[i]);
    layout_.captions.push_back({{8, top + 15}, "Hosts: " + format_amount(fabric_.host_count())});
  }

  void add_switches(const std::vector<int>& switches, int tier, double top) {
    if (switches.empty()) return;
    std::vector<std::string> names;
    names.reserve(switches.size());
    for (const int index : switches) names.push_back(fabric_.switches[index].name);
    const bool notional = fabric_.switches[switches.front()].notional;
    const auto groups = add_row(
        names, notional ? DrawingLayout::Kind::notional : DrawingLayout::Kind::network_switch, top);
    for (std::size_t i = 0; i < switches.size(); ++i)
      layout_.group_of_node[fabric_.node_of_switch(switches[i])] = groups[i];
    layout_.captions.push_back(
        {{8, top + 15},
         notional
             ? "Not described"
             : fmt::format("Tier {}: {}", tier, format_amount(static_cast<double>(names.size())))});
  }

  const Fabric& fabric_;
  double width_;
  DrawingLayout layout_;
};

/// Seen along all but its two longest sides.
DrawingLayout lay_out_torus(const Fabric& fabric, double width, double top) {
  constexpr double row_pitch = 56;
  std::vector<int> sides = fabric.torus_shape;
  sides.push_back(1);
  const auto axes = ordered(static_cast<int>(sides.size()), [&](int axis) { return -sides[axis]; });
  const auto run = [&](int axis) { return static_cast<int>(run_length(sides[axis], most_in_row)); };
  const auto boxes = [&](int axis) { return (sides[axis] + run(axis) - 1) / run(axis); };
  const auto place = [&](int host, int axis) {
    const int stride = std::accumulate(sides.begin() + axis + 1, sides.end(), 1, std::multiplies{});
    return host / stride % sides[axis] / run(axis);
  };
  const int columns = boxes(axes[0]);
  const int rows = boxes(axes[1]);
  const double pitch = (width - 60) / columns;
  DrawingLayout layout{.group_of_node = std::vector<int>(fabric.node_count()),
                       .is_condensed = columns * rows < fabric.host_count(),
                       .bottom = top + row_pitch * (rows - 1) + box_height};
  std::vector<std::vector<int>> members(static_cast<std::size_t>(columns) * rows);
  for (int host = 0; host < fabric.host_count(); ++host) {
    const int group = place(host, axes[1]) * columns + place(host, axes[0]);
    layout.group_of_node[host] = layout.group_of_node[fabric.node_of_switch(host)] = group;
    members[group].push_back(host);
  }
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column) {
      const std::vector<int>& hosts = members[layout.groups.size()];
      const std::string& name = fabric.hosts[hosts.front()].name;
      const double box_width = std::min(pitch * 0.65, 80.0);
      layout.groups.push_back(
          {{30 + pitch * (column + 0.5) - box_width / 2, top + row_pitch * row, box_width,
            box_height},
           DrawingLayout::Kind::host,
           fitted(name, box_width),
           hosts.size() == 1 ? name : name + " … " + fabric.hosts[hosts.back()].name});
    }
  return layout;
}

}  // namespace

DrawingLayout lay_out(const Fabric& fabric, double width, double top) {
  return fabric.torus_shape.empty() ? TierLayout(fabric, width).build(top)
                                    : lay_out_torus(fabric, width, top);
}

}  // namespace crosstalk
