#include <cmath>

#include "analysis/render/json.hpp"
#include "analysis/reports/reports.hpp"
#include "analysis/reports/summary_text.hpp"
#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "analysis/reports/verdict/verdict_parts.hpp"

namespace crosstalk {
namespace {

Json in_gigabytes(std::optional<double> bytes) { return bytes ? Json(*bytes / 1e9) : Json(); }

/// Without a decimal point where it is whole.
Json as_count(double count) {
  constexpr double largest = 9e18;
  const bool is_whole = count == std::floor(count) && std::abs(count) < largest;
  return is_whole ? Json(static_cast<std::int64_t>(count)) : Json(count);
}

void add_counter(Json& json, const std::string& meaning, const CounterTotal& total) {
  json["counters"][meaning] = total.count ? as_count(*total.count) : Json();
  if (!total.count) {
    json["counters_absent"][meaning] = total.absent_because;
    return;
  }
  if (total.shared) json["counters_shared"].push_back(meaning);
  if (total.is_peak) json["counters_peaks"].push_back(meaning);
  if (total.most > 0) json["counters_most_at"][meaning] = total.most_at;
}

Json to_json(const JobTraffic* traffic) {
  if (traffic == nullptr) return nullptr;
  return {{"nic_bytes", as_count(traffic->nic_bytes)},
          {"in_host_bytes", as_count(traffic->in_host_bytes)},
          {"nics", traffic->nics},
          {"nics_loaded", traffic->nics_loaded}};
}

Json to_json(const StepTimeline& timeline) {
  if (timeline.empty()) return nullptr;
  Json lanes = Json::array();
  for (const TimelineLane& lane : timeline) {
    Json spans = Json::array();
    for (const TimelineLane::Span& span : lane.spans)
      spans.push_back({{"label", span.label}, {"start_s", span.start_s}, {"end_s", span.end_s}});
    lanes.push_back({{"stage", lane.stage},
                     {"dimension", lane.dimension},
                     {"busy_s", lane.busy_s()},
                     {"spans", std::move(spans)}});
  }
  return lanes;
}

Json cdf_json(const PhaseSummary& phases) {
  if (!phases.has_distribution()) return nullptr;
  Json points = Json::array();
  for (const double share : cdf_shares)
    points.push_back(
        {{"share", share}, {"time_s", seconds(Duration(phases.distribution.quantile(share)))}});
  return points;
}

Json to_json(const std::optional<PhaseSummary>& phases) {
  if (!phases) return nullptr;
  const auto& figures = phases->figures;
  const auto figure = [&](auto Figures::*field) {
    return figures ? or_null<double>(*figures.*field) : Json();
  };
  Json json{{"iterations", figures && phases->iterations == 0 ? Json() : Json(phases->iterations)},
            {"trials", phases->trials.size()},
            {"starved", phases->starved},
            {"mean_s", figure(&Figures::mean)},
            {"p50_s", figure(&Figures::p50)},
            {"p99_s", figure(&Figures::p99)},
            {"p99_rough", phases->p99_is_rough()},
            {"cdf", cdf_json(*phases)},
            {"transfer_s", figure(&Figures::mean_transfer)},
            {"exposed_s", figure(&Figures::exposed)},
            {"jct_ratio", figure(&Figures::jct_ratio)},
            {"max_mean_ratio", phases->balance ? Json(phases->balance->max_mean_ratio) : Json()},
            {"jain_index", phases->balance ? Json(phases->balance->jain_index) : Json()},
            {"timeline", to_json(phases->trials.begin()->second->step)},
            {"expected_s", or_null(phases->expected)},
            {"algbw_GBps", figures ? in_gigabytes(figures->algorithm_bandwidth) : Json()},
            {"busbw_GBps", figures ? in_gigabytes(figures->bus_bandwidth) : Json()},
            {"trial_means_s", Json::array()},
            {"paths_learnt", phases->trials.begin()->second->paths_learnt},
            {"counters", Json::object()},
            {"counters_s", phases->counter_s},
            {"counters_shared", Json::array()},
            {"counters_absent", Json::object()},
            {"counters_peaks", Json::array()},
            {"counters_most_at", Json::object()}};
  for (const auto& [number, trial] : phases->trials) {
    const bool has_mean = trial->has_mean() && !trial->window.starved;
    json["trial_means_s"].push_back(has_mean ? Json(trial->mean_s) : Json());
  }
  for (const auto& [meaning, total] : phases->counters) add_counter(json, meaning, total);
  return json;
}

Json to_json(const JobSummary& job, const RecordHeader& header) {
  return {
      {"name", job.row->name},
      {"pattern", job.row->pattern},
      {"size", knows_size(header) ? Json(job.row->size) : Json()},
      {"ranks", knows_ranks(header) ? Json(*job.ranks) : Json()},
      {"transport", job.row->transport},
      {"paths", job.row->paths},
      {"background", job.row->background},
      {"placement", or_null(job.row->placement)},
      {"routing", or_null(job.row->routing)},
      {"paths_known", or_null(job.row->paths_known)},
      {"in_host", or_null(job.row->in_host)},
      {"in_host_rate_bps", or_null(job.row->in_host_rate_bps)},
      {"step", job.row->step_ideal_ns ? step_json(Duration(job.row->step_compute_ns.value_or(0)),
                                                  Duration(*job.row->step_ideal_ns))
                                      : Json()},
      {"traffic", to_json(job.traffic)},
      {"alone", to_json(job.alone)},
      {"together", to_json(job.together)},
      {"slowdown", json_of(job.slowdown)},
      {"slowdown_p99", or_null(job.slowdown_p99)},
      {"gain", json_of(job.gain)},
      {"expected_gain", or_null(job.expected_gain)},
      {"share", or_null(job.share)},
      {"gpus", or_null(job.row->gpus)},
      {"traffic_class", or_null(job.row->traffic_class)}};
}

}  // namespace

std::string json_report(const Summary& summary) {
  const Measurements& run = summary.run;
  Json json{{"complete", run.complete},
            {"transport", summary.transport},
            {"emulated", run.header.emulated},
            {"imported", run.is_imported()},
            {"phases", run.phases.size()},
            {"planned_phases", run.header.planned_phases},
            {"answer", answer_sentences(summary)},
            {"varied", summary.varied},
            {"arms", Json::array()},
            {"findings", json_of(summary.findings)}};
  for (const ArmSummary& arm : summary.arms) {
    Json jobs = Json::array();
    for (const JobSummary& job : arm.jobs) jobs.push_back(to_json(job, run.header));
    Json& entry = json["arms"].emplace_back(
        Json{{"name", arm.name},
             {"steering", arm.steering != nullptr ? or_null(arm.steering->steering) : Json()}});
    add_gpu_use(entry, arm.gpu_use);
    entry["jobs"] = std::move(jobs);
  }
  if (const auto verdict = recorded_verdict(run.header)) {
    // The report's own lists already hold the verdict's sentence and findings.
    Json fields = verdict_fields(*verdict);
    for (const char* key : {"answer", "findings"}) fields.erase(key);
    json.update(fields);
  }
  return json_text(json);
}

}  // namespace crosstalk
