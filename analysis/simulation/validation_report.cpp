#include "analysis/render/json.hpp"
#include "analysis/render/page.hpp"
#include "analysis/render/svg.hpp"
#include "analysis/render/text_table.hpp"
#include "analysis/reports/html/charts.hpp"
#include "analysis/reports/summary_text.hpp"
#include "analysis/simulation/validation.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string error_cell(const std::optional<Scored>& figure) {
  return figure && figure->error() ? signed_percent(*figure->error()) : "-";
}

std::string both_cell(const std::optional<Scored>& figure) {
  return figure ? fmt::format("{:.3f} / {:.3f}", figure->measured, figure->predicted) : "-";
}

std::vector<std::string> cells_of(const PhaseScore& score) {
  return {score.mean ? format_seconds(score.mean->measured) : "-",
          score.mean ? format_seconds(score.mean->predicted) : "-",
          (score.mean ? error_text(score) : "-") + (score.used_to_fit ? " (fitted)" : ""),
          !score.within_noise   ? "-"
          : *score.within_noise ? "yes"
                                : "no",
          error_cell(score.p50),
          error_cell(score.p99),
          score.kolmogorov_smirnov ? fmt::format("{:.2f}", *score.kolmogorov_smirnov) : "-",
          format_time(score.wasserstein_s),
          error_cell(score.flow_time),
          both_cell(score.pauses)};
}

TextTable scores_table(const Validation& validation) {
  TextTable table{
      .headings = {"arm", "job", "phase", "measured", "predicted", "error", "within noise",
                   "at p50", "at p99", "KS", "Wasserstein", "flow time", "pauses", "slowdown",
                   "gain"},
      .label_columns = 3,
      .footnotes = {
          "An error is predicted over measured, less one. A / B is measured / predicted."}};
  for (std::size_t arm = 0; arm < validation.arms.size(); ++arm)
    for (const JobScore& job : validation.arms[arm])
      job.for_each_kind([&](std::string_view kind, const PhaseScore& score) {
        auto& row = table.rows.emplace_back(cells_of(score));
        row.insert(row.begin(),
                   {validation.summary.arms[arm].name, job.row->name, std::string(kind)});
        const bool is_last = kind == "together" || !job.together;
        row.insert(row.end(),
                   {is_last ? both_cell(job.slowdown) : "-", is_last ? both_cell(job.gain) : "-"});
      });
  for (auto column = table.headings.size(); column-- > 6;)
    if (std::ranges::all_of(table.rows, [&](const auto& row) { return row[column] == "-"; }))
      table.drop_column(std::string(table.headings[column]));
  if (validation.arms.size() == 1) table.drop_column("arm");
  const Manifest& manifest = validation.prediction.manifest;
  if (!manifest.calibration_arms.empty())
    table.footnotes.push_back(fmt::format("The model was fitted to the alone phases of: {}.",
                                          join(manifest.calibration_arms, "; ")));
  for (const std::string& limit : manifest.limits)
    table.footnotes.push_back("The export: " + limit);
  return table;
}

Json json_of(const std::optional<Scored>& figure, const std::string& unit,
             bool by_difference = false) {
  if (!figure) return nullptr;
  return {{"measured" + unit, figure->measured},
          {"predicted" + unit, figure->predicted},
          {"error",
           by_difference ? Json(figure->predicted - figure->measured) : or_null(figure->error())}};
}

Json json_of(const std::optional<PhaseScore>& score) {
  if (!score) return nullptr;
  Json json = score->mean
                  ? json_of(score->mean, "_s")
                  : Json{{"measured_s", nullptr}, {"predicted_s", nullptr}, {"error", nullptr}};
  Json trials = Json::array();
  for (const auto& [number, means] : score->trials)
    trials.emplace_back(json_of(std::optional(means), "_s"))["trial"] = number;
  json.update(Json{{"within_noise", or_null(score->within_noise)},
                   {"error_margin", score->mean ? Json(score->margin) : Json()},
                   {"p50", json_of(score->p50, "_s")},
                   {"p99", json_of(score->p99, "_s")},
                   {"kolmogorov_smirnov", or_null(score->kolmogorov_smirnov)},
                   {"wasserstein_s", or_null(score->wasserstein_s)},
                   {"flow_time", json_of(score->flow_time, "_s")},
                   {"pauses", json_of(score->pauses, "")},
                   {"trials", std::move(trials)},
                   {"used_to_fit", score->used_to_fit},
                   {"unscored_because", score->mean ? Json() : Json(score->unscored_because)}});
  return json;
}

std::string scatter_chart(const std::string& title,
                          const std::array<std::vector<Point>, 2>& points) {
  double low = HUGE_VAL;
  double high = 0;
  for (const auto& some : points)
    for (const Point& point : some)
      std::tie(low, high) =
          std::pair(std::min({low, point.x, point.y}), std::max({high, point.x, point.y}));
  Svg svg(title, 520, 356);
  svg.legend({"alone", "together", "no error"}, true);
  Plot plot(svg, {70, 72, 425, 236}, Axis::for_times("measured mean", low, high, false),
            Axis::for_times("predicted mean", low, high, false));
  plot.line({{low, low}, {high, high}}, series_style(2));
  for (std::size_t i = 0; i < points.size(); ++i) plot.marks(points.at(i), series_style(i));
  return svg.markup();
}

}  // namespace

std::string validation_text(const Validation& validation) {
  return text_page(
      {validation.answer},
      '\n' + describe_setting(validation.summary) + '\n' + as_text(scores_table(validation)),
      validation.findings);
}

std::string validation_json(const Validation& validation) {
  const Manifest& manifest = validation.prediction.manifest;
  Json arms = Json::array();
  for (std::size_t arm = 0; arm < validation.arms.size(); ++arm) {
    Json jobs = Json::array();
    for (const JobScore& job : validation.arms[arm])
      jobs.push_back({{"name", job.row->name},
                      {"alone", json_of(job.alone)},
                      {"together", json_of(job.together)},
                      {"slowdown", json_of(job.slowdown, "")},
                      {"gain", json_of(job.gain, "", true)}});
    arms.push_back({{"name", validation.summary.arms[arm].name}, {"jobs", std::move(jobs)}});
  }
  return json_text({{"simulator", manifest.simulator},
                    {"emulated", validation.summary.run.header.emulated},
                    {"answer", {validation.answer}},
                    {"fitted_to", manifest.calibration_arms},
                    {"limits", manifest.limits},
                    {"arms", std::move(arms)},
                    {"findings", json_of(validation.findings)}});
}

std::string validation_html(const Validation& validation) {
  const std::string measured(validation.summary.run.origin());
  const std::string predicted = "predicted by " + validation.prediction.manifest.simulator;
  std::array<std::vector<Point>, 2> points;
  std::string charts;
  for (std::size_t arm = 0; arm < validation.arms.size(); ++arm)
    for (const JobScore& job : validation.arms[arm])
      job.for_each_kind([&](std::string_view kind, const PhaseScore& score) {
        if (score.mean && !score.used_to_fit)
          points.at(kind == "alone" ? 0 : 1)
              .push_back({score.mean->measured, score.mean->predicted});
        if (score.p50)
          charts += figure(cdf_chart(
              fmt::format(
                  "{} {}{}", job.row->name, kind,
                  validation.arms.size() > 1 ? ", " + validation.summary.arms[arm].name : ""),
              {{measured, &score.measured}, {predicted, &score.predicted}}));
      });
  const bool has_points = !points[0].empty() || !points[1].empty();
  ChartsFirst lists;
  lists.add(validation.findings);
  lists.add(scores_table(validation));
  return whole_page(
      {validation.answer},
      element("p", describe_setting(validation.summary), "aside") +
          lists.around(
              charts_section(
                  "Means",
                  has_points ? figure(scatter_chart(
                                   fmt::format("Means {} against {}", predicted, measured), points))
                             : "") +
              charts_section("Iteration times", charts)));
}

}  // namespace crosstalk
