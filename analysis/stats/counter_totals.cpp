#include "analysis/stats/counter_totals.hpp"

#include <fmt/format.h>

#include "analysis/stats/causes/alarms.hpp"
#include "analysis/stats/counter_series.hpp"
#include "analysis/stats/traffic.hpp"
#include "record/damage.hpp"

namespace crosstalk {
namespace {

using Fault = CounterSeries::Fault;

/// The counters of one place that have one name in the report, and add up.
struct CounterGroup {
  std::string name;
  Place place;
  std::vector<int> rows;
};

std::string explain(Fault fault, const CounterRow& counter) {
  const std::string place = place_of(counter).name();
  if (fault == Fault::stuck)
    return fmt::format("it is stuck at its {}-bit ceiling on {}, until `perfquery -R` clears it",
                       counter.sticks_at.value_or(0), place);
  if (fault == Fault::reset)
    return fmt::format(
        "it was reset on {} during a phase{}", place,
        counter.on_switch.value_or(false) ? ", or is a gauge that is not marked as one" : "");
  return fmt::format("it could not be read on {} at a phase's start or end", place);
}

void add_rates(CounterTotal& total, const CounterSeries& series, const JobTrial& trial) {
  const double width =
      static_cast<double>(trial.end_ns - trial.begin_ns) / static_cast<double>(total.rates.size());
  auto from = static_cast<double>(trial.begin_ns);
  for (double& rate : total.rates) {
    rate = total.is_peak ? std::max(rate, series.highest_between(from, from + width))
                         : rate + (series.at(from + width) - series.at(from)) / (width * 1e-9);
    from += width;
  }
}

class CounterFold {
 public:
  CounterFold(const RecordReader& record, Measurements& run)
      : record_(record),
        run_(run),
        header_(run.header),
        payloads_(add_traffic(record, run)),
        samples_(header_.counters.size()) {
    std::vector<int> switch_groups;
    for (int row = 0; row < std::ssize(header_.counters); ++row) {
      const CounterRow& counter = header_.counters[row];
      auto& groups =
          counter.on_switch.value_or(false) ? switch_groups : groups_at_[place_of(counter)];
      add_to_group(groups, counter.meaning, row);
      if (counter.priority)
        add_to_group(groups, fmt::format("{}.prio{}", counter.meaning, *counter.priority), row);
    }
    for (const std::vector<int>& ranks : run.job_ranks) {
      auto& owned = groups_of_job_.emplace_back(switch_groups);
      std::set<Place> places;
      for (const int rank : ranks)
        places.insert({place_of(header_.ranks[rank]), Place{header_.ranks[rank].host}});
      for (const Place& place : places)
        owned.insert(owned.end(), groups_at_[place].begin(), groups_at_[place].end());
    }
  }

  void run() {
    record_.scan<CounterSampleRow>([&](const CounterSampleRow& sample) {
      record_.require(sample.phase >= phase_ && sample.phase < std::ssize(run_.phases) &&
                          is_row_of(sample.counter, samples_),
                      "a counter sample belongs to no phase or no counter");
      while (phase_ < sample.phase) finish_phase();
      samples_[sample.counter].push_back(sample);
    });
    while (phase_ < std::ssize(run_.phases)) finish_phase();
  }

 private:
  void add_to_group(std::vector<int>& groups, const std::string& name, int row) {
    const CounterRow& counter = header_.counters[row];
    const auto [entry, is_new] =
        group_index_.try_emplace({place_of(counter), name}, groups_.size());
    if (is_new) {
      groups.push_back(static_cast<int>(groups_.size()));
      groups_.push_back({name, place_of(counter)});
    }
    groups_[entry->second].rows.push_back(row);
  }

  void read_series() {
    series_.clear();
    std::set<Place> reset;
    for (std::size_t row = 0; row < samples_.size(); ++row) {
      if (series_.emplace_back(header_.counters[row], samples_[row]).fault() == Fault::reset)
        reset.insert(place_of(header_.counters[row]));
    }
    note_alarms(samples_, series_, run_);
    for (auto& samples : samples_) samples.clear();
    for (std::size_t row = 0; row < series_.size(); ++row) {
      const CounterRow& counter = header_.counters[row];
      if (!reset.empty() && reset.contains(place_of(counter))) series_[row].doubt_wraps();
      if (series_[row].fault() != Fault::none && !counter.absent_because)
        run_.doubts.lost.try_emplace(place_of(counter).name() + ' ' + counter.meaning,
                                     explain(series_[row].fault(), counter));
    }
  }

  void finish_phase() {
    read_series();
    std::vector<int> users(groups_.size());
    for (const auto& [job, trial] : run_.trials[phase_])
      for (const int group : groups_of_job_[job]) ++users[group];
    for (auto& [job, trial] : run_.trials[phase_])
      for (const int group : groups_of_job_[job])
        add_group(trial, groups_[group], users[group] > 1);
    const auto count_at = [&](const Place& nic, std::string_view meaning) {
      const auto found = group_index_.find({nic, std::string(meaning)});
      return found == group_index_.end() ? std::nullopt : total_of(groups_[found->second]).count;
    };
    check_payloads(payloads_[phase_], count_at, run_.doubts);
    ++phase_;
  }

  [[nodiscard]] CounterTotal total_of(const CounterGroup& group) const {
    CounterTotal total;
    for (const int row : group.rows) {
      const CounterRow& counter = header_.counters[row];
      const CounterSeries& series = series_[row];
      CounterTotal part{.units = counter.units, .is_peak = counter.gauge.value_or(false)};
      if (series.fault() == Fault::none) {
        part.count = series.count();
      } else {
        part.count.reset();
        part.absent_because =
            counter.absent_because ? *counter.absent_because : explain(series.fault(), counter);
      }
      total.add(part);
    }
    total.most = total.count.value_or(0);
    if (total.most > 0) total.most_at = group.place.name();
    return total;
  }

  void add_group(JobTrial& trial, const CounterGroup& group, bool shared) const {
    CounterTotal part = total_of(group);
    part.shared = shared;
    CounterTotal& total = trial.counters[group.name];
    total.add(part);
    if (!total.count) return;
    if (total.rates.empty()) total.rates.resize(parts_of(trial));
    for (const int row : group.rows) {
      if (!header_.counters[row].on_switch.value_or(false))
        trial.counter_s = std::max(trial.counter_s, series_[row].seconds());
      if (series_[row].count() > 0) add_rates(total, series_[row], trial);
    }
  }

  /// As many as there were samples while the counted iterations ran.
  [[nodiscard]] std::size_t parts_of(const JobTrial& trial) const {
    constexpr std::int64_t most_parts = 100;
    const std::int64_t span = trial.end_ns - trial.begin_ns;
    const std::int64_t interval = header_.arms[run_.phases[phase_].arm].counter_interval_ns;
    if (span <= 0) return 0;
    return std::clamp<std::int64_t>(span / std::max<std::int64_t>(interval, 1), 1, most_parts);
  }

  const RecordReader& record_;
  Measurements& run_;
  const RecordHeader& header_;
  std::vector<Payloads> payloads_;  ///< by phase
  std::vector<CounterGroup> groups_;
  std::map<std::pair<Place, std::string>, std::size_t> group_index_;
  std::map<Place, std::vector<int>> groups_at_;
  std::vector<std::vector<int>> groups_of_job_;
  // Of the current phase, by row of the counter:
  std::vector<std::vector<CounterSampleRow>> samples_;
  std::vector<CounterSeries> series_;
  int phase_ = 0;
};

}  // namespace

void CounterTotal::add(const CounterTotal& part) {
  units = part.units;
  is_peak = part.is_peak;
  shared |= part.shared;
  if (!count) return;
  if (!part.count) {
    count.reset();
    rates.clear();
    absent_because = part.absent_because;
    return;
  }
  count = is_peak ? std::max(*count, *part.count) : *count + *part.count;
  if (part.most > most) {
    most = part.most;
    most_at = part.most_at;
  }
}

void add_counter_totals(const RecordReader& record, Measurements& run) {
  CounterFold(record, run).run();
}

}  // namespace crosstalk
