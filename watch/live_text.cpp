#include "watch/live_text.hpp"

#include <fmt/chrono.h>

#include "analysis/render/prometheus.hpp"
#include "core/checkup.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

std::string rates_text(const JobRateRow& job) {
  if (!job.out_bps) return job.job + " not read";
  std::string text = fmt::format("{} {}", job.job, format_rate(Rate{*job.out_bps}));
  if (job.paused_share >= 0.005) text += fmt::format(", paused {:.0f}%", 100 * *job.paused_share);
  if (job.nics_read < job.nics)
    text += fmt::format(", from {} of {} NICs", job.nics_read, job.nics);
  return job.shares_hosts ? text + ", with its hosts' other jobs" : text;
}

/// A switch that fails takes dozens of links with it.
std::vector<std::string> change_lines(const std::vector<AlertChange>& changes) {
  constexpr std::size_t most_in_full = 4;
  std::map<std::pair<bool, FindingCode>, std::vector<const Finding*>> alike;
  for (const AlertChange& change : changes)
    alike[{change.is_cleared, change.finding.code}].push_back(&change.finding);
  std::vector<std::string> lines;
  for (const auto& [kind, findings] : alike) {
    const auto [is_cleared, code] = kind;
    std::vector<std::string> rest;
    for (std::size_t i = 0; i < findings.size(); ++i)
      if (!is_cleared && i < most_in_full)
        lines.push_back(format_finding(*findings[i]));
      else
        rest.push_back(findings[i]->subjects.front().name);
    if (!rest.empty())
      lines.push_back(
          fmt::format("{} {}: {}", is_cleared ? "cleared" : "more of", code.name(), some_of(rest)));
  }
  return lines;
}

/// Families by their names, without the prefix.
class WatchMetrics {
 public:
  void set(const std::string& name, const char* help, const std::string& labels,
           std::optional<double> value) {
    if (!value) return;
    families_[name].first = help;
    families_[name].second[labels] = *value;
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& [name, family] : families_)
      text += metric_text("crosstalk_watch_" + name, family.first, family.second,
                          name.ends_with("_total") ? "counter" : "gauge");
    return text;
  }

 private:
  std::map<std::string, std::pair<std::string, LabelledValues>> families_;
};

void add_rates(WatchMetrics& metrics, const Watcher& watcher) {
  for (const JobRateRow& job : watcher.job_rates()) {
    // Prometheus keeps the label `job` for itself.
    const std::string labels = fmt::format(R"({{job_name="{}"}})", label_value(job.job));
    metrics.set("job_out_bits_per_second", "Sent by the job's NICs.", labels, job.out_bps);
    metrics.set("job_in_bits_per_second", "Received by the job's NICs.", labels, job.in_bps);
    metrics.set("job_paused_ratio", "Of the job's most paused NIC.", labels, job.paused_share);
    metrics.set("job_nics", "The watched NICs of the job's hosts.", labels, job.nics);
    metrics.set("job_nics_read", "Those that the job's rates are from.", labels, job.nics_read);
  }
  for (const WatchedPort& port : watcher.ports()) {
    const std::string labels =
        fmt::format(R"({{host="{}",port="{}"}})", label_value(port.subject.host),
                    label_value(port.subject.name));
    metrics.set("port_out_bits_per_second", "Sent by the port.", labels, port.span.out_bps);
    metrics.set("port_in_bits_per_second", "Received by the port.", labels, port.span.in_bps);
    metrics.set("port_paused_ratio", "The share of the time that it was paused.", labels,
                port.span.paused);
    metrics.set("port_flaps_total", "The times that its link went down.", labels, port.flaps);
    metrics.set("port_errors_total", "Its link's errors.", labels, port.errors);
  }
}

}  // namespace

std::string span_lines(const Watcher& watcher, const std::vector<AlertChange>& changes,
                       std::time_t time) {
  std::vector<std::string> jobs;
  for (const JobRateRow& job : watcher.job_rates()) jobs.push_back(rates_text(job));
  std::vector<std::string> lines = change_lines(changes);
  lines.insert(lines.begin(), join(jobs, "; "));
  std::string text;
  for (const std::string& line : lines)
    text += fmt::format("{:%FT%TZ} {}\n", fmt::gmtime(time), line);
  return printable(std::move(text));
}

std::string watch_prometheus(const Watcher& watcher, std::time_t time, bool is_running,
                             bool is_emulated) {
  WatchMetrics metrics;
  metrics.set("running", "0 once the watch has ended.", "", is_running ? 1 : 0);
  metrics.set("emulated", "1 if the fabric is the lab's.", "", is_emulated ? 1 : 0);
  metrics.set("timestamp_seconds", "When this file was written.", "", static_cast<double>(time));
  if (!is_running) return metrics.text();
  add_rates(metrics, watcher);
  const std::vector<Finding> alerts = watcher.alerts();
  metrics.set("alerts", "The number of alerts that are raised.", "",
              static_cast<double>(alerts.size()));
  for (const Finding& alert : alerts)
    metrics.set("alert", "1 while the alert is raised.",
                fmt::format(R"({{code="{}",subject="{}",suspect="{}"}})", alert.code.name(),
                            label_value(alert.subjects.front().name),
                            alert.subjects.size() > 1 ? label_value(alert.subjects[1].name) : ""),
                1);
  return metrics.text();
}

}  // namespace crosstalk
