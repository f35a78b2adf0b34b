#include "analysis/real_jobs/watch_summary.hpp"

#include "analysis/stats/counter_series.hpp"
#include "analysis/stats/traffic.hpp"
#include "record/damage.hpp"
#include "record/notes.hpp"

namespace crosstalk {
namespace {

void add_watched_jobs(const RecordReader& record, WatchSummary& summary) {
  const RateSeries empty(summary.seconds, 120);
  record.scan<JobRateRow>([&](const JobRateRow& row) {
    WatchedJobTotals& job =
        summary.jobs.try_emplace(row.job, WatchedJobTotals{empty, empty}).first->second;
    job.hosts = std::max(job.hosts, row.hosts);
    job.shares_hosts |= row.shares_hosts;
    const double time = seconds(Duration(row.time_ns));
    const double length = seconds(Duration(row.length_ns));
    job.peak_paused_share = std::max(job.peak_paused_share, row.paused_share);
    if (row.paused_share) job.paused.add(time, *row.paused_share * length, length);
    if (!row.out_bps) return;
    job.seconds += length;
    job.bits += *row.out_bps * length;
    job.peak_bps = std::max(job.peak_bps, *row.out_bps);
    job.out_bps.add(time, *row.out_bps * length, length);
  });
}

/// A reset loses only the step that it falls in.
void add_watched_counters(const RecordReader& record, WatchSummary& summary) {
  const std::vector<CounterRow>& counters = record.header().counters;
  std::vector<CounterSampleRow> last(counters.size());
  std::vector<std::optional<double>> counts(counters.size());
  record.scan<CounterSampleRow>([&](const CounterSampleRow& sample) {
    record.require(is_row_of(sample.counter, counters), "a counter sample belongs to no counter");
    if (!sample.value) return;
    const CounterRow& counter = counters[sample.counter];
    auto& count = counts[sample.counter];
    const CounterSampleRow before = std::exchange(last[sample.counter], sample);
    if (counter.gauge.value_or(false))
      count = std::max(count.value_or(0),
                       static_cast<double>(*sample.value) + sample.fraction.value_or(0));
    else if (const auto growth = growth_between(counter, before, sample))
      count = count.value_or(0) + *growth;
  });
  std::map<std::string, double> most;
  for (std::size_t row = 0; row < counters.size(); ++row) {
    const CounterRow& counter = counters[row];
    WatchedCounterTotal& total = summary.counters[counter.meaning];
    total.units = counter.units;
    if (!counts[row] || is_stuck(counter, last[row])) {
      if (total.ports_absent++ == 0)
        total.absent_because = counter.absent_because.value_or(
            counts[row] ? "it is stuck at its ceiling" : "it was not read twice");
      continue;
    }
    total.count = counter.gauge.value_or(false) ? std::max(total.count, counts[row])
                                                : total.count.value_or(0) + *counts[row];
    if (counts[row] <= most[counter.meaning]) continue;
    most[counter.meaning] = *counts[row];
    total.most_at = place_of(counter).name();
  }
}

void add_alerts(const RecordReader& record, WatchSummary& summary) {
  struct Known {
    std::size_t place = 0;
    std::optional<double> raised_s;
  };
  std::map<std::pair<FindingCode, std::string>, Known> known;
  std::map<std::pair<FindingCode, std::vector<Subject>>, std::size_t> places;
  const auto clear = [&](Known& alert, double time_s) {
    if (alert.raised_s)
      summary.alerts[alert.place].evidence["raised_for_s"] += time_s - *alert.raised_s;
    alert.raised_s.reset();
  };
  record.scan<AlertRow>([&](const AlertRow& row) {
    Finding finding = finding_of(row);
    record.require(!finding.subjects.empty(), "an alert is about nothing");
    const double time_s = seconds(Duration(row.time_ns));
    Known& alert = known[{finding.code, finding.subjects.front().name}];
    clear(alert, time_s);
    if (row.cleared) return;
    const auto [place, is_new] =
        places.try_emplace({finding.code, finding.subjects}, summary.alerts.size());
    if (is_new) summary.alerts.emplace_back(std::move(finding)).evidence["first_raised_s"] = time_s;
    alert = {place->second, time_s};
    ++summary.alerts[alert.place].evidence["times_raised"];
  });
  for (Finding& alert : summary.alerts) alert.evidence["still_raised"] = 0;
  for (auto& [key, alert] : known) {
    if (alert.raised_s) summary.alerts[alert.place].evidence["still_raised"] = 1;
    clear(alert, summary.seconds);
  }
}

}  // namespace

WatchSummary summarize_watch(const RecordReader& record) {
  WatchSummary summary;
  record.scan<PhaseRow>(
      [&](const PhaseRow& phase) { summary.seconds = seconds(Duration(phase.close_ns)); });
  add_watched_jobs(record, summary);
  add_watched_counters(record, summary);
  add_alerts(record, summary);
  return summary;
}

}  // namespace crosstalk
