#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/compare/comparison.hpp"
#include "analysis/render/json.hpp"
#include "analysis/render/page.hpp"
#include "analysis/render/svg.hpp"
#include "analysis/reports/html/charts.hpp"
#include "analysis/reports/summary_text.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

std::string labelled(const ComparedRun& run) {
  const std::string_view origin = run.summary->run.origin();
  return origin == "measured" ? run.name : fmt::format("{} ({})", run.name, origin);
}

/// For each later run, the job that changed most.
std::vector<std::string> answer(const Comparison& comparison) {
  std::vector<std::string> sentences;
  const std::string& first = comparison.runs.front().name;
  for (std::size_t run = 1; run < comparison.runs.size(); ++run) {
    const auto size_of_change = [&](const ComparedJob& job) {
      return job.entries[run].change ? std::abs(job.entries[run].change->value) : -1;
    };
    const ComparedJob& job = *std::ranges::max_element(comparison.jobs, {}, size_of_change);
    const auto& change = job.entries[run].change;
    const std::string name = labelled(comparison.runs[run]);
    sentences.push_back(change
                            ? fmt::format("In {}, an iteration of {} {}.", name, job.label,
                                          describe_change(*change, {"longer", "shorter", "change"},
                                                          "against " + first))
                            : fmt::format("Nothing in {} can be compared with {}.", name, first));
  }
  return sentences;
}

TextTable times_table(const Comparison& comparison) {
  TextTable table{.headings = {"job", "run", "mean", "p50", "p99", "busbw", "change in time (95%)"},
                  .label_columns = 2};
  for (const ComparedJob& job : comparison.jobs)
    for (std::size_t run = 0; run < job.entries.size(); ++run) {
      const ComparedJob::Entry& entry = job.entries[run];
      auto& row = table.rows.emplace_back(table.headings.size(), "-");
      row[0] = run == 0 ? job.label : "";
      row[1] = labelled(comparison.runs[run]);
      if (entry.phases == nullptr) continue;
      const Figures& figures = *entry.phases->figures;
      row[2] = format_seconds(figures.mean);
      row[3] = format_time(figures.p50);
      row[4] = (entry.phases->p99_is_rough() ? "~" : "") + format_time(figures.p99);
      if (figures.bus_bandwidth) row[5] = format_bandwidth(*figures.bus_bandwidth);
      row[6] = run == 0 ? "" : format_estimate(entry.change, signed_percent);
    }
  return table;
}

TextTable parts_table(const Comparison& comparison) {
  TextTable table{.headings = {"run", "switches", "switch ports", "cables", "transceivers", "cost"},
                  .label_columns = 1};
  const auto& first_cost = comparison.runs.front().cost;
  if (!first_cost && std::ranges::count(comparison.differences, "fabric", &Difference::name) == 0)
    return table;
  const auto count = [](std::optional<std::int64_t> number) {
    return number ? format_amount(static_cast<double>(*number)) : "-";
  };
  for (const ComparedRun& run : comparison.runs) {
    if (!run.parts) continue;
    std::string cost = run.cost ? format_amount(run.cost->total) : "";
    if (run.cost && first_cost && first_cost->total > 0 && !table.rows.empty())
      cost += fmt::format(" ({})", signed_percent(run.cost->total / first_cost->total - 1));
    table.rows.push_back({run.name, count(run.parts->switches), count(run.parts->switch_ports),
                          count(run.parts->cables), count(run.parts->transceivers), cost});
  }
  if (first_cost) return table;
  table.drop_column("cost");
  table.footnotes.emplace_back("For costs, add --prices switch-port=N,transceiver=N.");
  return table;
}

TextTable differences_table(const Comparison& comparison) {
  TextTable table{.headings = {"what differs", "run", "value"}, .label_columns = 3};
  for (const Difference& difference : comparison.differences)
    for (std::size_t run = 0; run < difference.values.size(); ++run)
      table.rows.push_back(
          {run == 0 ? difference.name : "", comparison.runs[run].name, difference.values[run]});
  if (table.rows.empty())
    table.footnotes.emplace_back("Nothing else that the records hold differs between the runs.");
  return table;
}

Json entry_json(const ComparedJob::Entry& entry) {
  if (entry.phases == nullptr) return nullptr;
  const Figures& figures = *entry.phases->figures;
  return {{"mean_s", figures.mean},
          {"p50_s", or_null(figures.p50)},
          {"p99_s", or_null(figures.p99)},
          {"busbw_GBps", figures.bus_bandwidth ? Json(*figures.bus_bandwidth / 1e9) : Json()},
          {"change", json_of(entry.change)}};
}

Json run_json(const ComparedRun& run) {
  const Measurements& measured = run.summary->run;
  const std::string fabric = measured.header.fact("fabric");
  return {{"file", run.name},
          {"complete", measured.complete},
          {"emulated", measured.header.emulated},
          {"imported", measured.is_imported()},
          {"fabric", fabric.empty() ? Json() : Json(fabric)},
          {"switches", run.parts ? Json(run.parts->switches) : Json()},
          {"transceivers", run.parts ? or_null(run.parts->transceivers) : Json()},
          {"cost", run.cost ? Json(run.cost->total) : Json()}};
}

void add_history(Json& json, const LinkHistory& history) {
  json["links"] = Json::array();
  json["firmware"] = Json::array();
  for (const LinkHistory::Link& link : history.links) {
    Json rates = Json::array();
    for (const auto& rate : link.rates_bps) rates.push_back(or_null(rate));
    Json states = Json::array();
    for (const std::string& state : link.states)
      states.push_back(state.empty() ? Json() : Json(state));
    json["links"].push_back({{"name", link.name},
                             {"label", link.label},
                             {"rates_bps", std::move(rates)},
                             {"states", std::move(states)},
                             {"change", name_of(link.change)}});
  }
  for (const LinkHistory::Firmware& change : history.firmware)
    json["firmware"].push_back({{"nics", change.nics}, {"versions", change.versions}});
}

std::vector<std::string> whole_answer(const Comparison& comparison) {
  std::vector<std::string> sentences;
  if (!comparison.jobs.empty()) sentences = answer(comparison);
  if (comparison.history) sentences.insert(sentences.begin(), comparison.history->sentence());
  return sentences;
}

TextTable history_table(const Comparison& comparison) {
  std::vector<std::string> names;
  names.reserve(comparison.runs.size());
  for (const ComparedRun& run : comparison.runs) names.push_back(labelled(run));
  return comparison.history ? comparison.history->table(names) : TextTable{};
}

}  // namespace

std::string comparison_text(const Comparison& comparison) {
  return text_page(whole_answer(comparison),
                   as_text(history_table(comparison)) + as_text(times_table(comparison)) +
                       as_text(parts_table(comparison)) + as_text(differences_table(comparison)),
                   comparison.findings);
}

std::string comparison_json(const Comparison& comparison) {
  Json json{{"answer", whole_answer(comparison)},
            {"runs", Json::array()},
            {"jobs", Json::array()},
            {"differences", Json::object()},
            {"findings", json_of(comparison.findings)}};
  for (const ComparedRun& run : comparison.runs) json["runs"].push_back(run_json(run));
  for (const ComparedJob& job : comparison.jobs) {
    Json runs = Json::array();
    for (const ComparedJob::Entry& entry : job.entries) runs.push_back(entry_json(entry));
    json["jobs"].push_back(
        {{"arm", job.arm}, {"name", job.job}, {"phase", job.kind}, {"runs", std::move(runs)}});
  }
  for (const Difference& difference : comparison.differences)
    json["differences"][difference.name] = difference.values;
  if (comparison.history) add_history(json, *comparison.history);
  return json_text(json);
}

std::string comparison_html(const Comparison& comparison) {
  std::string charts;
  for (const ComparedJob& job : comparison.jobs) {
    std::vector<Curve> curves;
    for (std::size_t run = 0; run < job.entries.size(); ++run) {
      const PhaseSummary* phases = job.entries[run].phases;
      curves.push_back(
          {labelled(comparison.runs[run]),
           phases != nullptr && phases->has_distribution() ? &phases->distribution : nullptr});
    }
    if (std::ranges::any_of(curves, has_times)) charts += figure(cdf_chart(job.label, curves));
  }
  ChartsFirst lists;
  lists.add(comparison.findings);
  for (const TextTable& table :
       {history_table(comparison), times_table(comparison), parts_table(comparison)})
    lists.add(table);
  return whole_page(whole_answer(comparison),
                    lists.around(charts_section("Iteration times", charts)) +
                        element("h2", "What else differs") +
                        as_html(differences_table(comparison)));
}

}  // namespace crosstalk
