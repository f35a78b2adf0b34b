#include <cmath>
#include <set>

#include "analysis/real_jobs/real_job_report.hpp"
#include "analysis/real_jobs/watch_summary.hpp"
#include "analysis/render/json.hpp"
#include "analysis/render/page.hpp"
#include "analysis/render/svg.hpp"
#include "core/checkup.hpp"
#include "core/text.hpp"
#include "record/notes.hpp"

namespace crosstalk {
namespace {

using NamedTotals = std::pair<const std::string, WatchedJobTotals>;

/// Those with alerts, and then the busiest. A week has thousands.
std::vector<const NamedTotals*> jobs_by_interest(const WatchSummary& summary) {
  std::set<std::string> alerted;
  for (const Finding& alert : summary.alerts)
    for (const Subject& subject : alert.subjects) alerted.insert(subject.name);
  std::vector<const NamedTotals*> jobs;
  jobs.reserve(summary.jobs.size());
  for (const NamedTotals& job : summary.jobs) jobs.push_back(&job);
  std::ranges::stable_sort(jobs, std::greater(), [&](const NamedTotals* job) {
    return std::pair(alerted.contains(job->first), job->second.bits);
  });
  return jobs;
}

TextTable watched_jobs_table(const WatchSummary& summary) {
  constexpr std::size_t most_rows = 40;
  TextTable table{{"job", "hosts", "watched for", "mean sent", "peak sent", "peak paused"}, 1};
  std::vector<std::string> sharing;
  for (const NamedTotals* entry : jobs_by_interest(summary)) {
    const auto& [name, job] = *entry;
    if (job.shares_hosts) sharing.push_back(name);
    if (table.rows.size() == most_rows) continue;
    const auto rate = [&](double bps) {
      return entry->second.seconds > 0 ? format_rate(Rate{bps}) : "-";
    };
    table.rows.push_back(
        {name, std::to_string(job.hosts), format_seconds(job.seconds),
         rate(job.bits / std::max(job.seconds, 1e-9)), rate(job.peak_bps),
         job.peak_paused_share ? fmt::format("{:.0f}%", 100 * *job.peak_paused_share) : "-"});
  }
  if (summary.jobs.size() > most_rows)
    table.footnotes.push_back(fmt::format("--json has all {} jobs.", summary.jobs.size()));
  if (!sharing.empty())
    table.footnotes.push_back(
        fmt::format("{}: a NIC's counts include every job on its host.", some_of(sharing)));
  return table;
}

TextTable watched_counters_table(const WatchSummary& summary) {
  TextTable table{{"counter", "most at", "count", "units"}, 2};
  for (const auto& [meaning, total] : summary.counters)
    if (total.count > 0 && meaning != link_up_meaning)
      table.rows.push_back(
          {meaning, total.most_at, fmt::format("{:.0f}", *total.count), total.units});
  return table;
}

/// Silence from a counter that is not there is no sign of health.
void note_blind_spots(const WatchSummary& summary, std::vector<Finding>& findings) {
  const std::map<std::string, std::vector<std::string>> needs{
      {"pauses", {"pause_us_in", "pause_frames_in"}},
      {"link errors", {"errors_in", "symbol_errors"}}};
  for (const auto& [signal, meanings] : needs) {
    std::optional<WatchedCounterTotal> best;
    for (const std::string& meaning : meanings)
      if (const auto total = summary.counters.find(meaning);
          total != summary.counters.end() &&
          (!best || total->second.ports_absent < best->ports_absent))
        best = total->second;
    if (best && best->ports_absent > 0)
      findings.push_back(
          {.code = codes::untested,
           .summary = fmt::format("The watch could not see {} on {}: {}.", signal,
                                  counted(best->ports_absent, "NIC"), best->absent_because)});
  }
}

std::string watch_charts(const WatchSummary& summary) {
  std::vector<RateLine> rates;
  std::vector<RateLine> pauses;
  double peak_bps = 0;
  for (const NamedTotals* job : jobs_by_interest(summary)) {
    if (rates.size() == distinct_styles) break;
    rates.push_back({job->first, job->second.out_bps.points()});
    pauses.push_back({job->first, job->second.paused.points()});
    peak_bps = std::max(peak_bps, job->second.peak_bps);
  }
  if (rates.empty()) return "";
  const bool is_fast = peak_bps >= 1e9;
  std::string figures =
      figure(rate_chart("Sent by each job", rates, is_fast ? "Gb/s" : "Mb/s", is_fast ? 1e9 : 1e6));
  if (std::ranges::any_of(pauses, [](const RateLine& line) { return !line.points.empty(); }))
    figures += figure(rate_chart("Each job's most paused NIC", pauses, "time paused (%)", 0.01));
  return charts_section("Over time", figures);
}

Json watch_json(const WatchSummary& summary) {
  Json json{{"seconds", summary.seconds}, {"jobs", Json::array()}, {"counters", Json::array()}};
  for (const auto& [name, job] : summary.jobs)
    json["jobs"].push_back(
        {{"name", name},
         {"hosts", job.hosts},
         {"seconds", job.seconds},
         {"mean_out_bps", job.seconds > 0 ? Json(job.bits / job.seconds) : Json()},
         {"peak_out_bps", job.seconds > 0 ? Json(job.peak_bps) : Json()},
         {"peak_paused_share", or_null(job.peak_paused_share)},
         {"shares_hosts", job.shares_hosts}});
  for (const auto& [meaning, total] : summary.counters)
    if (meaning != link_up_meaning)
      json["counters"].push_back({{"name", meaning},
                                  {"units", total.units},
                                  {"count", or_null(total.count)},
                                  {"most_at", total.most_at.empty() ? Json() : Json(total.most_at)},
                                  {"ports_absent", total.ports_absent}});
  return json;
}

}  // namespace

RealJobReport report_watch(const RecordReader& record) {
  const RecordHeader& header = record.header();
  const WatchSummary summary = summarize_watch(record);
  std::set<std::string> hosts;
  for (const RankRow& nic : header.ranks) hosts.insert(nic.host);
  RealJobReport report{.tables = {watched_jobs_table(summary), watched_counters_table(summary)},
                       .charts = watch_charts(summary)};
  std::set<std::string> kinds;
  for (Finding alert : summary.alerts) {
    kinds.emplace(alert.code.name());
    alert.summary = fmt::format("After {}: {} Raised {}, for {} in all.",
                                format_seconds(alert.evidence["first_raised_s"]), alert.summary,
                                counted(std::llround(alert.evidence["times_raised"]), "time"),
                                format_seconds(alert.evidence["raised_for_s"]));
    report.findings.push_back(std::move(alert));
  }
  report.answer = {
      kinds.empty() ? "No alert was raised."
                    : fmt::format("{}: {}.", counted(std::ssize(summary.alerts), "alert"),
                                  join({kinds.begin(), kinds.end()})),
      fmt::format("{}: {} on {}, for {} from {}.", header.emulated ? "Emulated" : "Watched",
                  counted(std::ssize(header.ranks), "NIC"), counted(std::ssize(hosts), "host"),
                  format_seconds(summary.seconds), header.fact("started"))};
  if (!record.complete()) {
    if (record.parts() == 0) report.answer.front() = "Nothing has been recorded.";
    report.findings.push_back(
        {codes::incomplete_run,
         Severity::warning,
         {},
         "The watch is still running, or was killed; up to its last minute is missing.",
         fmt::format("Keep {} with the record.", parts_folder(record.path()).string())});
  }
  for (const NoteRow& note : header.notes) report.findings.push_back(finding_of(note));
  note_blind_spots(summary, report.findings);

  Json json{{observer_key, watch_observer},
            {"complete", record.complete()},
            {"emulated", header.emulated},
            {"answer", report.answer}};
  json.update(watch_json(summary));
  json["findings"] = json_of(report.findings);
  report.json = json_text(json);
  return report;
}

}  // namespace crosstalk
