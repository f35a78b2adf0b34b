#include "analysis/reports/verdict/fault_grids.hpp"

#include <algorithm>
#include <set>

#include "analysis/fabric/drawing.hpp"
#include "analysis/render/svg.hpp"
#include "core/disjoint_sets.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using PartState = TestedPart::State;

struct GridCell {
  PartState state = PartState::healthy;
  std::string tooltip;
};

struct Grid {
  std::vector<std::string> columns;
  std::vector<std::string> rows;
  std::map<std::pair<int, int>, GridCell> cells;  ///< by column and row

  /// The worst of a cell's parts shows.
  void add(int column, int row, const TestedPart& part, PartState state) {
    GridCell& cell = cells[{column, row}];
    if (state <= cell.state) return;
    cell = {state, fmt::format("{}: {}", part.label(), part.reason)};
  }
};

class GridDrawing {
 public:
  GridDrawing(const Grid& grid, const std::string& title)
      : grid_(grid),
        columns_(std::min(static_cast<int>(grid.columns.size()), most_columns)),
        side_(std::min(22.0, (width - left - 10) / columns_)),
        band_height_(side_ * static_cast<double>(grid.rows.size()) + label_height),
        bands_((static_cast<int>(grid.columns.size()) + columns_ - 1) / columns_),
        svg_(title, width, top + band_height_ * bands_) {}

  std::string markup() && {
    draw_fault_key(svg_, 36);
    std::vector<std::set<int>> faulty_columns(bands_);
    std::vector<std::set<int>> faulty_rows(bands_);
    for (const auto& [place, cell] : grid_.cells)
      if (cell.state != PartState::faulty)
        svg_.rectangle(box_of(place, -0.5), look_of(cell.state).colour, cell.tooltip);
    for (const auto& [place, cell] : grid_.cells) {
      if (cell.state != PartState::faulty) continue;
      svg_.rectangle(box_of(place, 2.5), "#222222");
      svg_.rectangle(box_of(place, 1), look_of(cell.state).colour, cell.tooltip);
      faulty_columns[place.first / columns_].insert(place.first);
      faulty_rows[place.first / columns_].insert(place.second);
    }
    for (int band = 0; band < bands_; ++band)
      draw_labels(band, faulty_columns[band], faulty_rows[band]);
    return svg_.markup();
  }

 private:
  static constexpr int most_columns = 128;
  static constexpr double width = 1020;
  static constexpr double left = 114;
  static constexpr double top = 56;
  static constexpr double label_height = 100;

  static const FaultLook& look_of(PartState state) {
    return fault_looks.at(static_cast<std::size_t>(state));
  }

  [[nodiscard]] Box box_of(std::pair<int, int> place, double margin) const {
    const int band = place.first / columns_;
    return {left + side_ * (place.first % columns_) - margin,
            top + band_height_ * band + side_ * place.second - margin, side_ + 2 * margin,
            side_ + 2 * margin};
  }

  /// Those with a fault, and then as many others as have room.
  [[nodiscard]] std::set<int> to_label(const std::set<int>& faulty, int first, int end) const {
    std::set<int> chosen;
    const auto choose = [&](int index, double room) {
      if (std::ranges::none_of(chosen,
                               [&](int other) { return side_ * std::abs(index - other) < room; }))
        chosen.insert(index);
    };
    for (const int index : faulty) choose(index, 12);
    for (int index = first; index < end; ++index) choose(index, side_ < 13 ? 8 * side_ : 13);
    return chosen;
  }

  void draw_labels(int band, const std::set<int>& faulty_columns,
                   const std::set<int>& faulty_rows) {
    const int first = band * columns_;
    const int rows = static_cast<int>(grid_.rows.size());
    for (const int row : to_label(faulty_rows, 0, rows))
      svg_.text({left - 8, box_of({first, row}, 0).top + side_ / 2 + 4}, grid_.rows[row], "end");
    const int end = std::min(first + columns_, static_cast<int>(grid_.columns.size()));
    for (const int column : to_label(faulty_columns, first, end)) {
      const Box below = box_of({column, rows}, 0);
      svg_.upright_text({below.left + side_ / 2 + 4, below.top + 6}, grid_.columns[column], "end");
    }
  }

  const Grid& grid_;
  int columns_;
  double side_;
  double band_height_;
  int bands_;
  Svg svg_;
};

/// A host's own fault shows on all its NICs.
Grid hosts_by_rail(const std::vector<TestedPart>& parts) {
  std::map<std::string, std::vector<const TestedPart*>> nics;
  for (const TestedPart& part : parts)
    if (part.kind == TestedPart::Kind::nic) nics[part.lower.device].push_back(&part);
  Grid grid;
  for (const TestedPart& host : parts) {
    if (host.kind != TestedPart::Kind::host) continue;
    const std::vector<const TestedPart*>& own = nics[host.lower.device];
    const bool is_own_fault = host.state == PartState::faulty &&
                              std::ranges::count(own, PartState::faulty, &TestedPart::state) == 0;
    for (int rail = 0; rail < std::ssize(own); ++rail) {
      if (rail == std::ssize(grid.rows)) grid.rows.push_back(fmt::format("rail {}", rail));
      const TestedPart& shown = is_own_fault ? host : *own[rail];
      grid.add(static_cast<int>(grid.columns.size()), rail, shown, shown.state);
    }
    grid.columns.push_back(host.name);
  }
  return grid;
}

/// Pods share their rows, so that three tiers make no empty squares.
Grid switches_by_switch(const std::vector<const TestedPart*>& links) {
  std::map<std::string, int, decltype(&in_natural_order)> lowers(in_natural_order);
  auto uppers = lowers;
  for (const TestedPart* link : links) lowers[link->lower.device] = uppers[link->upper.device] = 0;
  Grid grid;
  for (auto& [name, number] : lowers) {
    number = static_cast<int>(grid.columns.size());
    grid.columns.push_back(name);
  }
  int count = static_cast<int>(lowers.size());
  for (auto& entry : uppers) entry.second = count++;
  DisjointSets pods(count);
  for (const TestedPart* link : links)
    pods.join(lowers.at(link->lower.device), uppers.at(link->upper.device));
  std::map<int, int> rows_in_pod;
  for (auto& [name, number] : uppers) {
    number = rows_in_pod[pods.find(number)]++;
    if (number == std::ssize(grid.rows)) grid.rows.push_back(name);
  }
  for (std::size_t row = 0; rows_in_pod.size() > 1 && row < grid.rows.size(); ++row)
    grid.rows[row] = fmt::format("its switch {}", row);
  for (const TestedPart* link : links)
    grid.add(lowers.at(link->lower.device), uppers.at(link->upper.device), *link, link->state);
  return grid;
}

}  // namespace

std::vector<std::string> fault_grids(const std::vector<TestedPart>& parts,
                                     const std::string& title_suffix) {
  std::vector<std::string> grids;
  if (const Grid grid = hosts_by_rail(parts); !grid.cells.empty())
    grids.push_back(GridDrawing(grid, "NICs, by host and rail" + title_suffix).markup());
  std::map<int, std::vector<const TestedPart*>> by_tier;
  for (const TestedPart& part : parts)
    if (part.kind == TestedPart::Kind::link && part.tier > 0) by_tier[part.tier].push_back(&part);
  for (const auto& [tier, links] : by_tier) {
    const Grid grid = switches_by_switch(links);
    const std::string title = tier == 1 ? "Uplinks, by leaf and spine"
                                        : fmt::format("Uplinks of tier {}, by switch", tier);
    grids.push_back(GridDrawing(grid, title + title_suffix).markup());
  }
  return grids;
}

}  // namespace crosstalk
