#include <nlohmann/json.hpp>

#include "analysis/reports.hpp"
#include "analysis/wording.hpp"

namespace crosstalk {
namespace {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json in_gigabytes(std::optional<double> bytes) { return bytes ? Json(*bytes / 1e9) : Json(); }

Json to_json(const std::optional<Estimate>& estimate) {
  if (!estimate) return nullptr;
  const auto& ends = estimate->ci95;
  return {{"value", estimate->value},
          {"ci95", ends ? Json::array({ends->low, ends->high}) : Json()}};
}

Json to_json(const std::optional<PhaseSummary>& phases) {
  if (!phases) return nullptr;
  const auto& figures = phases->figures;
  const auto figure = [&](double Figures::*field) {
    return figures ? Json(*figures.*field) : Json();
  };
  Json json{{"iterations", phases->iterations},
            {"trials", phases->trials.size()},
            {"starved", phases->starved},
            {"mean_s", figure(&Figures::mean)},
            {"p50_s", figure(&Figures::p50)},
            {"p99_s", figure(&Figures::p99)},
            {"p99_rough", phases->p99_is_rough()},
            {"transfer_s", figure(&Figures::mean_transfer)},
            {"expected_s", nullptr},
            {"algbw_GBps", figures ? in_gigabytes(figures->algorithm_bandwidth) : Json()},
            {"busbw_GBps", figures ? in_gigabytes(figures->bus_bandwidth) : Json()},
            {"trial_means_s", Json::array()},
            {"counters", Json::object()},
            {"counters_s", phases->counter_s},
            {"counters_shared", Json::array()},
            {"counters_absent", Json::object()}};
  for (const auto& [number, trial] : phases->trials) {
    const bool has_mean = !trial->sorted_ns.empty() && !trial->window.starved;
    json["trial_means_s"].push_back(has_mean ? Json(trial->mean_s) : Json());
  }
  for (const auto& [meaning, total] : phases->counters) {
    json["counters"][meaning] = or_null(total.count);
    if (!total.count)
      json["counters_absent"][meaning] = total.absent_because;
    else if (total.shared)
      json["counters_shared"].push_back(meaning);
  }
  return json;
}

Json to_json(const JobSummary& job) {
  return {{"name", job.row->name},
          {"pattern", job.row->pattern},
          {"size", job.row->size},
          {"ranks", *job.ranks},
          {"transport", job.row->transport},
          {"paths", job.row->paths},
          {"background", job.row->background},
          {"alone", to_json(job.alone)},
          {"together", to_json(job.together)},
          {"slowdown", to_json(job.slowdown)},
          {"gain", to_json(job.gain)}};
}

Json to_json(const Finding& finding) {
  return {{"code", finding.code},
          {"severity", name_of(finding.severity)},
          {"subjects", finding.subjects},
          {"summary", finding.summary},
          {"advice", finding.advice.empty() ? Json() : Json(finding.advice)},
          {"evidence", finding.evidence}};
}

}  // namespace

std::string json_report(const Summary& summary) {
  const Measurements& run = summary.run;
  Json json{{"complete", run.complete},
            {"transport", summary.transport},
            {"emulated", run.header.emulated},
            {"phases", run.phases.size()},
            {"planned_phases", run.header.planned_phases},
            {"answer", answer_sentences(summary)},
            {"varied", summary.varied},
            {"arms", Json::array()},
            {"findings", Json::array()}};
  for (const ArmSummary& arm : summary.arms) {
    Json jobs = Json::array();
    for (const JobSummary& job : arm.jobs) jobs.push_back(to_json(job));
    json["arms"].push_back({{"name", arm.name}, {"jobs", std::move(jobs)}});
  }
  for (const Finding& finding : summary.findings) json["findings"].push_back(to_json(finding));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace crosstalk
