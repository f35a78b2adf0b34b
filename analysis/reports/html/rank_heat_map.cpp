#include <fmt/format.h>

#include <limits>

#include "analysis/render/heat_scale.hpp"
#include "analysis/reports/html/charts.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

constexpr std::size_t most_columns_of_a_kind = 24;

struct Cell {
  double time = -1;
  int rank = 0;
  int trial = 0;
};

struct Band {
  std::string_view kind;
  std::vector<std::vector<Cell>> columns;
};

/// Where ranks or trials must share a cell, it shows the slowest, so that no straggler is lost.
std::vector<Band> gather(const JobSummary& job, std::size_t rows) {
  std::vector<Band> bands;
  job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
    const std::size_t columns = std::min(phases.trials.size(), most_columns_of_a_kind);
    Band& band = bands.emplace_back(Band{kind, {columns, std::vector<Cell>(rows)}});
    std::size_t index = 0;
    for (const auto& [number, trial] : phases.trials) {
      auto& column = band.columns[index++ * columns / phases.trials.size()];
      const std::vector<double>& times = trial->rank_transfer_s;
      for (std::size_t position = 0; position < times.size(); ++position) {
        Cell& cell = column[position * rows / times.size()];
        if (times[position] > cell.time) cell = {times[position], (*job.ranks)[position], number};
      }
    }
  });
  return bands;
}

Axis colour_scale(const std::vector<Band>& bands) {
  double low = std::numeric_limits<double>::infinity();
  double high = 0;
  for (const Band& band : bands)
    for (const auto& column : band.columns)
      for (const Cell& cell : column) {
        if (cell.time >= 0) low = std::min(low, cell.time);
        high = std::max(high, cell.time);
      }
  return Axis::for_times("mean transfer time", std::min(low, high), high, false);
}

void draw_band(Svg& svg, const Band& band, Box box, const Axis& scale) {
  constexpr std::size_t most_labels = 6;
  svg.text({box.left + box.width / 2, box.top - 8}, band.kind, "middle");
  const double width = box.width / static_cast<double>(band.columns.size());
  const std::size_t label_spacing = (band.columns.size() + most_labels - 1) / most_labels;
  for (std::size_t index = 0; index < band.columns.size(); ++index) {
    const auto& column = band.columns[index];
    Box place{box.left + width * static_cast<double>(index), box.top, width,
              box.height / static_cast<double>(column.size())};
    if (index % label_spacing == 0 && column.front().time >= 0)
      svg.text({place.left + width / 2, box.bottom() + 16},
               std::to_string(column.front().trial + 1), "middle");
    for (const Cell& cell : column) {
      if (cell.time >= 0)
        svg.rectangle(place, heat_colour(scale.place(cell.time)),
                      fmt::format("rank {}, trial {}: {}", cell.rank, cell.trial + 1,
                                  format_seconds(cell.time)));
      place.top += place.height;
    }
  }
}

}  // namespace

std::string rank_heat_map(const std::string& title, const JobSummary& job) {
  constexpr std::size_t most_labels = 12;
  constexpr double gap = 8;
  const std::vector<int>& ranks = *job.ranks;
  const std::size_t rows = std::min(ranks.size(), most_heat_rows);
  const std::vector<Band> bands = gather(job, rows);
  const Axis scale = colour_scale(bands);

  Svg svg(title, 520, 340);
  Box box{heat_area.left, heat_area.top,
          (heat_area.width + gap) / static_cast<double>(bands.size()) - gap, heat_area.height};
  for (const Band& band : bands) {
    draw_band(svg, band, box, scale);
    box.left = box.right() + gap;
  }
  for (std::size_t row = 0; row < rows; row += (rows + most_labels - 1) / most_labels) {
    const double middle = (static_cast<double>(row) + 0.5) / static_cast<double>(rows);
    svg.text({heat_area.left - 6, heat_area.top + middle * heat_area.height + 4},
             std::to_string(ranks[(row * ranks.size() + rows - 1) / rows]), "end");
  }
  svg.upright_text({18, heat_area.top + heat_area.height / 2},
                   rows < ranks.size() ? "rank (slowest of each group)" : "rank");
  svg.text({heat_area.left + heat_area.width / 2, heat_area.bottom() + 34}, "trial", "middle");
  draw_heat_key(svg, scale);
  return svg.markup();
}

}  // namespace crosstalk
