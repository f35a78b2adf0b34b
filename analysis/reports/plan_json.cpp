#include "analysis/reports/plan_json.hpp"

#include "plan/launch_files.hpp"

namespace crosstalk {
namespace {

Json crossings_of(const JobForecast& forecast) {
  const auto json_for = [&](Crossing Footprint::*unit) -> Json {
    if (!forecast.footprint) return {{"hops", nullptr}, {"bytes", nullptr}};
    const Crossing& crossing = *forecast.footprint.*unit;
    return {{"hops", crossing.hops}, {"bytes", crossing.bytes}};
  };
  return {{"host", json_for(&Footprint::host)},
          {"leaf", json_for(&Footprint::leaf)},
          {"pod", json_for(&Footprint::pod)}};
}

Json dimensions_of(const Workload& work) {
  if (work.dimensions.empty()) return nullptr;
  Json list = Json::array();
  for (const Dimension& dimension : work.dimensions)
    if (dimension.degree > 1)
      list.push_back({{"name", dimension.name},
                      {"degree", dimension.degree},
                      {"size", dimension.size},
                      {"repeats", dimension.repeats}});
  return list;
}

Json json_of_job(const Job& job, const JobForecast& forecast, const Cluster& cluster) {
  const auto& expected = forecast.expected;
  const auto& footprint = forecast.footprint;
  const auto part = [&](double ExpectedTimes::*field) {
    return expected ? Json(*expected.*field) : Json();
  };
  const auto spread = [&](std::optional<Spread> ExpectedTimes::*field) {
    const auto ends = expected ? *expected.*field : std::nullopt;
    return ends ? Json::array({ends->low_s, ends->high_s}) : Json();
  };
  const Spans& spans = forecast.spans;
  return {
      {"name", job.name},
      {"pattern", job.pattern->name},
      {"size", job.workload.size},
      {"dimensions", dimensions_of(job.workload)},
      {"step", job.has_graph()
                   ? step_json(job.workload.graph->compute(), job.workload.graph->ideal_length())
                   : Json()},
      {"background", job.background},
      {"transport", job.transport.traits.name},
      {"paths", name_of(job.transport.paths)},
      {"traffic_class", or_null(job.transport.traffic_class)},
      {"gpus", job.gpus},
      {"placement", or_null(job.placement)},
      {"routing", job.rails ? "rail" : "direct"},
      {"in_host", job.skips_in_host() ? "skip" : "copy"},
      {"hosts", slurm_host_list(job, cluster)},
      {"spans",
       {{"hosts", spans.hosts},
        {"nics", spans.nics},
        {"leaves", spans.leaves},
        {"racks", spans.racks},
        {"pods", spans.pods}}},
      {"split", spans.racks > 1},
      {"crossing", crossings_of(forecast)},
      {"nics_loaded", footprint ? Json(footprint->nics_loaded) : Json()},
      {"busiest_nic_bytes", footprint ? Json(footprint->busiest_nic) : Json()},
      {"busiest_in_host_bytes", footprint ? Json(footprint->busiest_in_host) : Json()},
      {"paths_known", footprint ? Json(forecast.links.paths_known) : Json()},
      {"alone",
       {{"expected_s", part(&ExpectedTimes::alone_s)},
        {"spread_s", spread(&ExpectedTimes::alone_spread)},
        {"exposed_s", expected ? Json(exposed_s(job, expected->alone_s)) : Json()},
        {"serial_forwarding_s", expected ? or_null(expected->serial_forwarding_s) : Json()},
        {"wire_s", part(&ExpectedTimes::wire_s)},
        {"in_host_s", forecast.in_host_rate ? part(&ExpectedTimes::in_host_s) : Json()},
        {"nic_load", or_null(forecast.nic_load)},
        {"latency_s", part(&ExpectedTimes::latency_s)},
        {"payload_share", part(&ExpectedTimes::payload_share)}}},
      {"together",
       {{"expected_s", expected ? or_null(expected->together_s) : Json()},
        {"spread_s", spread(&ExpectedTimes::together_spread)},
        {"exposed_s",
         expected && expected->together_s ? Json(exposed_s(job, *expected->together_s)) : Json()}}},
      {"ranks", job.ranks}};
}

Json json_of_arm(const Arm& arm, const ArmForecast& forecast, const Cluster& cluster) {
  constexpr std::size_t most_named = 256;
  const Fabric& fabric = *cluster.fabric;
  Json jobs = Json::array();
  for (std::size_t job = 0; job < arm.jobs.size(); ++job)
    jobs.push_back(json_of_job(arm.jobs[job], forecast.jobs[job], cluster));
  Json busiest = Json::array();
  for (const BusyLink& link : forecast.busiest)
    busiest.push_back({{"link", fabric.link_name(link.direction.link())},
                       {"direction", link.direction.up_or_down()},
                       {"bytes", link.bytes},
                       {"seconds", or_null(link.seconds)},
                       {"jobs", job_names(arm, link.jobs)}});
  Json shared = Json::array();
  for (const SharedLinks& links : forecast.shared)
    shared.push_back({{"jobs", job_names(arm, links.jobs)},
                      {"certain", links.is_certain},
                      {"directions", links.directions.size()},
                      {"links", direction_names(fabric, links.directions, most_named)}});
  Json json{{"name", arm.name},
            {"path_draws", forecast.path_draws},
            {"busiest_links", std::move(busiest)},
            {"shared_links", std::move(shared)}};
  add_gpu_use(json, forecast.gpu_use);
  json["jobs"] = std::move(jobs);
  return json;
}

}  // namespace

Json arms_json(const Plan& plan, const Forecast& forecast, const Cluster& cluster) {
  Json arms = Json::array();
  for (std::size_t arm = 0; arm < plan.arms.size(); ++arm)
    arms.push_back(json_of_arm(plan.arms[arm], forecast.arms[arm], cluster));
  return arms;
}

std::string plan_json(const PlanReport& report) {
  return json_text({{"predicted", true},
                    {"trials", report.plan.trials},
                    {"phases", report.plan.phases.size()},
                    {"run_s", report.forecast.run_s},
                    {"setup_s", report.cost.setup_s},
                    {"tracing_s", report.cost.tracing_s},
                    {"queue_pairs_per_rank", report.cost.queue_pairs},
                    {"buffer_bytes_per_rank", report.cost.buffer_bytes},
                    {"record_bytes", report.cost.record_bytes},
                    {"findings", json_of(report.findings)},
                    {"arms", arms_json(report.plan, report.forecast, report.cluster)}});
}

}  // namespace crosstalk
