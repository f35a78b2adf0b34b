#include <fmt/format.h>

#include <cmath>

#include "analysis/render/text_table.hpp"
#include "analysis/reports/plan_report.hpp"
#include "core/text.hpp"
#include "plan/launch_files.hpp"

namespace crosstalk {
namespace {

std::string shortened(const std::string& text) {
  constexpr std::size_t longest = 40;
  return text.size() <= longest ? text : text.substr(0, text.rfind(',', longest - 4)) + ",...";
}

std::string format_crossing(const JobForecast& job, Crossing Footprint::*unit) {
  if (!job.footprint) return "-";
  const Crossing& crossing = *job.footprint.*unit;
  if (crossing.hops == 0) return "none";
  return fmt::format("{}, {}", counted(crossing.hops, "hop"), format_size(crossing.bytes));
}

TextTable placement_table(const Arm& arm, const ArmForecast& forecast, const Cluster& cluster) {
  TextTable table{.headings = {"job", "pattern", "placement", "hosts", "size", "ranks", "racks",
                               "pods", "NICs loaded"},
                  .label_columns = 4};
  for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
    const Job& job = arm.jobs[i];
    const JobForecast& own = forecast.jobs[i];
    table.rows.push_back(
        {job.name, std::string(job.pattern->name) + (job.rails ? ", by rail" : ""),
         job.placement.value_or("as listed"), shortened(slurm_host_list(job, cluster)),
         format_size(job.workload.size), std::to_string(job.workload.ranks),
         std::to_string(own.spans.racks), std::to_string(own.spans.pods),
         own.footprint ? fmt::format("{} of {}", own.footprint->nics_loaded, own.spans.nics)
                       : "-"});
  }
  return table;
}

void add_details(TextTable& table, const Job& job, const ExpectedTimes& times) {
  constexpr std::size_t most_footnotes = 12;
  std::vector<std::string> parts;
  if (job.ideal_s() > 0)
    parts.push_back(fmt::format("has {} of exposed communication, beyond {} of compute and bubbles",
                                format_seconds(exposed_s(job, times.alone_s)),
                                format_seconds(job.ideal_s())));
  if (const auto& spread = times.alone_spread; spread && spread->high_s > 1.01 * spread->low_s)
    parts.push_back(fmt::format("takes {} to {} in 80% of hashings", format_seconds(spread->low_s),
                                format_seconds(spread->high_s)));
  if (times.serial_forwarding_s)
    parts.push_back(fmt::format("takes {} if forwarding between rails does not overlap the wire",
                                format_seconds(*times.serial_forwarding_s)));
  if (!parts.empty() && table.footnotes.size() < most_footnotes)
    table.footnotes.push_back(fmt::format("Alone, {} {}.", job.name, join(parts, "; ")));
}

TextTable traffic_table(const Arm& arm, const ArmForecast& forecast) {
  TextTable table{.headings = {"job", "leaves a host", "leaves a leaf", "leaves a pod", "NIC load",
                               "expected alone", "together", "slowdown"},
                  .label_columns = 1};
  for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
    const JobForecast& own = forecast.jobs[i];
    const ExpectedTimes times = own.expected.value_or(ExpectedTimes{});
    const auto& together = times.together_s;
    table.rows.push_back(
        {arm.jobs[i].name, format_crossing(own, &Footprint::host),
         format_crossing(own, &Footprint::leaf), format_crossing(own, &Footprint::pod),
         own.nic_load ? fmt::format("{:.0f}%", 100 * *own.nic_load) : "-",
         own.expected ? format_seconds(own.expected->alone_s) : "-",
         together ? format_seconds(*together) : "-",
         together ? fmt::format("{:.2f}", *together / own.expected->alone_s) : "-"});
  }
  for (std::size_t i = 0; i < arm.jobs.size(); ++i)
    if (const auto& expected = forecast.jobs[i].expected)
      add_details(table, arm.jobs[i], *expected);
  if (forecast.gpu_use && forecast.gpu_use->share > 0)
    table.footnotes.push_back(
        fmt::format("Together, {} GPU-seconds are wasted in an iteration of each, and the GPUs "
                    "compute {:.1f}% of the time.",
                    format_number(forecast.gpu_use->wasted_s), 100 * forecast.gpu_use->share));
  if (arm.jobs.size() == 1)
    for (const char* heading : {"together", "slowdown"}) table.drop_column(heading);
  return table;
}

TextTable links_table(const Arm& arm, const ArmForecast& forecast, const Fabric& fabric) {
  constexpr std::size_t most_sets = 10;
  constexpr std::size_t most_named = 4;
  TextTable table{.headings = {"busiest links", "jobs", "payload", "at line rate"},
                  .label_columns = 2};
  for (const BusyLink& link : forecast.busiest) {
    const std::string name = direction_name(fabric, link.direction);
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return row.front() == name; }))
      continue;
    table.rows.push_back({name, shortened(join(job_names(arm, link.jobs))),
                          format_size(static_cast<Bytes>(std::llround(link.bytes))),
                          link.seconds ? format_seconds(*link.seconds) : "-"});
  }
  for (const SharedLinks& links : forecast.shared) {
    if (table.footnotes.size() == most_sets) {
      table.footnotes.push_back(fmt::format("--json lists {} more sets of jobs that share links.",
                                            forecast.shared.size() - most_sets));
      break;
    }
    std::vector<std::string> names = direction_names(fabric, links.directions, most_named + 1);
    if (names.size() > most_named) names.back() = "...";
    table.footnotes.push_back(fmt::format("{} {} {}: {}", join(job_names(arm, links.jobs), " and "),
                                          links.is_certain ? "share" : "may share",
                                          counted(std::ssize(links.directions), "link direction"),
                                          join(names)));
  }
  return table;
}

}  // namespace

std::vector<std::string> direction_names(const Fabric& fabric,
                                         const std::vector<LinkDirection>& directions,
                                         std::size_t most) {
  std::vector<std::string> names;
  for (auto next = directions.begin(); next != directions.end() && names.size() < most; ++next)
    if (std::string name = direction_name(fabric, *next); std::ranges::count(names, name) == 0)
      names.push_back(std::move(name));
  return names;
}

std::vector<std::string> job_names(const Arm& arm, const std::vector<int>& jobs) {
  std::vector<std::string> names;
  names.reserve(jobs.size());
  for (const int job : jobs) names.push_back(arm.jobs[job].name);
  return names;
}

std::string plan_text(const PlanReport& report) {
  const Plan& plan = report.plan;
  const Cluster& cluster = report.cluster;
  std::string text = fmt::format(
      "{} on {}; {} of {} take about {}, of which {} is set-up.\nA rank needs up to {} and {} of "
      "buffers, and the record about {}.\nBytes are for one iteration, and times are predicted, "
      "for {}.\n",
      counted(cluster.ranks(), "rank"), counted(std::ssize(cluster.hosts), "host"),
      counted(plan.trials, "trial"), counted(std::ssize(plan.arms), "arm"),
      format_seconds(report.forecast.run_s + report.cost.setup_s),
      format_seconds(report.cost.setup_s), counted(report.cost.queue_pairs, "QP"),
      format_size(report.cost.buffer_bytes), format_size(report.cost.record_bytes),
      plan.arms.front().jobs.front().transport.traits.name);
  for (std::size_t i = 0; i < plan.arms.size(); ++i) {
    const Arm& arm = plan.arms[i];
    const ArmForecast& forecast = report.forecast.arms[i];
    if (plan.arms.size() > 1) text += fmt::format("\n== {}\n", arm.name);
    text += as_text(placement_table(arm, forecast, cluster)) +
            as_text(traffic_table(arm, forecast)) +
            as_text(links_table(arm, forecast, *cluster.fabric));
  }
  return text_page({}, text, report.findings);
}

}  // namespace crosstalk
