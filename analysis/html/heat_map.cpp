#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "analysis/html/charts.hpp"
#include "analysis/html/svg.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

constexpr Box area{70, 56, 350, 236};
constexpr std::size_t most_rows = 48;
constexpr std::size_t most_columns_of_a_kind = 24;

/// From light yellow to dark blue, falling steadily in lightness, so it needs no colour vision.
std::string colour_at(double share) {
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

void draw_key(Svg& svg, const Axis& scale) {
  constexpr int shades = 40;
  constexpr double step = area.height / shades;
  const double left = area.right() + 14;
  for (int shade = 0; shade < shades; ++shade)
    svg.rectangle({left, area.bottom() - (shade + 1) * step, 14, step + 0.5},
                  colour_at((shade + 0.5) / shades));
  for (const double tick : scale.ticks())
    svg.text({left + 19, area.bottom() - scale.place(tick) * area.height + 4}, scale.label(tick));
  svg.upright_text({left + 76, area.top + area.height / 2}, scale.title());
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
        svg.rectangle(place, colour_at(scale.place(cell.time)),
                      fmt::format("rank {}, trial {}: {}", cell.rank, cell.trial + 1,
                                  format_seconds(cell.time)));
      place.top += place.height;
    }
  }
}

}  // namespace

std::string pair_heat_map(const std::string& title, const std::vector<std::string>& nics,
                          const std::vector<PairRow>& pairs) {
  constexpr std::size_t most_labels = 16;
  const std::size_t side = std::min(nics.size(), most_rows);
  std::map<std::pair<std::size_t, std::size_t>, const PairRow*> slowest;
  double fastest = 1;
  for (const PairRow& pair : pairs) {
    if (!pair.rate_bps) continue;
    const PairRow*& kept =
        slowest[{pair.source * side / nics.size(), pair.destination * side / nics.size()}];
    if (kept == nullptr || pair.rate_bps < kept->rate_bps) kept = &pair;
    fastest = std::max(fastest, *pair.rate_bps);
  }
  const Axis scale = fastest < 1e9 ? Axis::linear("slowest test (Mb/s)", 0, fastest, 1e6)
                                   : Axis::linear("slowest test (Gb/s)", 0, fastest, 1e9);
  const double width = area.width / static_cast<double>(side);
  const double height = area.height / static_cast<double>(side);
  Svg svg(title, 520, 340);
  svg.rectangle(area, "#eeeeee", "not tested");
  for (const auto& [cell, pair] : slowest)
    svg.rectangle({area.left + width * static_cast<double>(cell.second),
                   area.top + height * static_cast<double>(cell.first), width, height},
                  colour_at(scale.place(*pair->rate_bps)),
                  fmt::format("{} to {}: {}", nics[pair->source], nics[pair->destination],
                              format_rate({*pair->rate_bps})));
  for (std::size_t row = 0; row < side; row += (side + most_labels - 1) / most_labels)
    svg.text({area.left - 6, area.top + (static_cast<double>(row) + 0.5) * height + 4},
             nics[(row * nics.size() + side - 1) / side], "end");
  svg.text({area.left + area.width / 2, area.bottom() + 20},
           "destination, in the order of the sources", "middle");
  draw_key(svg, scale);
  return svg.markup();
}

std::string rank_heat_map(const std::string& title, const JobSummary& job) {
  constexpr std::size_t most_labels = 12;
  constexpr double gap = 8;
  const std::vector<int>& ranks = *job.ranks;
  const std::size_t rows = std::min(ranks.size(), most_rows);
  const std::vector<Band> bands = gather(job, rows);
  const Axis scale = colour_scale(bands);

  Svg svg(title, 520, 340);
  Box box{area.left, area.top, (area.width + gap) / static_cast<double>(bands.size()) - gap,
          area.height};
  for (const Band& band : bands) {
    draw_band(svg, band, box, scale);
    box.left = box.right() + gap;
  }
  for (std::size_t row = 0; row < rows; row += (rows + most_labels - 1) / most_labels) {
    const double middle = (static_cast<double>(row) + 0.5) / static_cast<double>(rows);
    svg.text({area.left - 6, area.top + middle * area.height + 4},
             std::to_string(ranks[(row * ranks.size() + rows - 1) / rows]), "end");
  }
  svg.upright_text({18, area.top + area.height / 2},
                   rows < ranks.size() ? "rank (slowest of each group)" : "rank");
  svg.text({area.left + area.width / 2, area.bottom() + 34}, "trial", "middle");
  draw_key(svg, scale);
  return svg.markup();
}

}  // namespace crosstalk
