#include "analysis/counter_totals.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

namespace crosstalk {
namespace {

using Samples = std::vector<CounterSampleRow>;
using Place = std::pair<std::string, std::string>;  ///< a host, and its NIC or ""

/// The growth over a phase. Nothing if a sample is missing, or the counter was reset.
std::optional<std::int64_t> growth(const Samples& samples) {
  if (samples.size() < 2) return std::nullopt;
  std::int64_t previous = 0;
  for (const CounterSampleRow& sample : samples) {
    if (!sample.value || *sample.value < previous) return std::nullopt;
    previous = *sample.value;
  }
  return previous - *samples.front().value;
}

/// Hosts sample at different instants, so their counts are added at interpolated times.
double value_at(const Samples& samples, double time_ns) {
  const auto time_of = [](const CounterSampleRow& row) { return static_cast<double>(row.time_ns); };
  const auto grown = [&](const CounterSampleRow& row) {
    return static_cast<double>(*row.value - *samples.front().value);
  };
  const auto after = std::ranges::upper_bound(samples, time_ns, {}, time_of);
  if (after == samples.begin()) return 0;
  const CounterSampleRow& before = *std::prev(after);
  if (after == samples.end()) return grown(before);
  return std::lerp(grown(before), grown(*after),
                   (time_ns - time_of(before)) / (time_of(*after) - time_of(before)));
}

void add_rates(CounterTotal& total, const Samples& samples, const JobTrial& trial) {
  constexpr double most_parts = 100;
  const auto span = static_cast<double>(trial.end_ns - trial.begin_ns);
  if (span <= 0) return;
  if (total.rates.empty()) {
    const double spacing = trial.counter_s * 1e9 / static_cast<double>(samples.size() - 1);
    total.rates.resize(
        static_cast<std::size_t>(std::clamp(span / std::max(spacing, 1.0), 1.0, most_parts)));
  }
  const double width = span / static_cast<double>(total.rates.size());
  auto from = static_cast<double>(trial.begin_ns);
  for (double& rate : total.rates) {
    rate += (value_at(samples, from + width) - value_at(samples, from)) / (width * 1e-9);
    from += width;
  }
}

class CounterFold {
 public:
  CounterFold(const RecordReader& record, Measurements& run)
      : record_(record), run_(run), header_(run.header), samples_(header_.counters.size()) {
    std::map<Place, std::vector<int>> counters_at;
    for (int i = 0; i < std::ssize(header_.counters); ++i) {
      const CounterRow& counter = header_.counters[i];
      counters_at[{counter.host, counter.nic}].push_back(i);
      if (counter.meaning == "bytes_out") bytes_out_at_[{counter.host, counter.nic}] = i;
    }
    for (const std::vector<int>& ranks : run.job_ranks) {
      std::set<int>& owned = counters_of_job_.emplace_back();
      for (const int rank : ranks)
        for (const Place& place : {place_of(rank), Place{header_.ranks[rank].host, ""}})
          owned.insert(counters_at[place].begin(), counters_at[place].end());
    }
  }

  void run() {
    record_.scan<FlowRow>([&](const FlowRow& flow) { add_flow(flow); });
    record_.scan<CounterSampleRow>([&](const CounterSampleRow& sample) {
      record_.require(sample.phase >= phase_ && sample.phase < std::ssize(run_.phases) &&
                          sample.counter >= 0 && sample.counter < std::ssize(samples_),
                      "a counter sample belongs to no phase or no counter");
      while (phase_ < sample.phase) finish_phase();
      samples_[sample.counter].push_back(sample);
    });
    while (phase_ < std::ssize(run_.phases)) finish_phase();
  }

 private:
  [[nodiscard]] Place place_of(int rank) const {
    return {header_.ranks[rank].host, header_.ranks[rank].nic};
  }

  void add_flow(const FlowRow& flow) {
    const auto is_rank = [&](int rank) { return rank >= 0 && rank < std::ssize(header_.ranks); };
    record_.require(flow.phase >= 0 && flow.phase < std::ssize(run_.phases) &&
                        run_.trials[flow.phase].contains(flow.job) && is_rank(flow.source) &&
                        is_rank(flow.destination),
                    "a flow belongs to no window or no rank");
    if (header_.ranks[flow.source].host == header_.ranks[flow.destination].host) return;
    payload_[flow.phase][place_of(flow.source)] +=
        static_cast<double>(flow.bytes) *
        static_cast<double>(run_.trials[flow.phase][flow.job].window.iterations);
  }

  void finish_phase() {
    std::map<int, int> users;
    for (const auto& [job, trial] : run_.trials[phase_])
      for (const int counter : counters_of_job_[job]) ++users[counter];
    for (auto& [job, trial] : run_.trials[phase_])
      for (const int counter : counters_of_job_[job])
        add_counter(trial, counter, users[counter] > 1);
    find_bypassed_nics();
    for (Samples& samples : samples_) samples.clear();
    ++phase_;
  }

  void add_counter(JobTrial& trial, int index, bool shared) const {
    const CounterRow& counter = header_.counters[index];
    const Samples& samples = samples_[index];
    CounterTotal& total = trial.counters[counter.meaning];
    total.units = counter.units;
    total.shared |= shared;
    if (!total.count) return;
    const auto grown = growth(samples);
    if (!grown) {
      total.count.reset();
      total.rates.clear();
      total.absent_because = counter.absent_because.value_or(
          fmt::format("it was reset or unreadable on {} during a phase", counter.host));
      return;
    }
    *total.count += *grown;
    trial.counter_s =
        std::max(trial.counter_s,
                 static_cast<double>(samples.back().time_ns - samples.front().time_ns) * 1e-9);
    add_rates(total, samples, trial);
  }

  void find_bypassed_nics() {
    // Some drivers refresh their counts only once a second, so a small shortfall proves nothing.
    constexpr double least_share = 0.25;
    for (const auto& [place, bytes] : payload_[phase_]) {
      const auto counter = bytes_out_at_.find(place);
      if (counter == bytes_out_at_.end()) continue;
      const auto sent = growth(samples_[counter->second]);
      if (sent && static_cast<double>(*sent) < least_share * bytes)
        run_.bypassed_nics[place.first + '/' + place.second] = static_cast<double>(*sent) / bytes;
    }
  }

  const RecordReader& record_;
  Measurements& run_;
  const RecordHeader& header_;
  std::vector<std::set<int>> counters_of_job_;
  std::map<Place, int> bytes_out_at_;
  std::map<int, std::map<Place, double>> payload_;  ///< bytes for other hosts, by phase
  std::vector<Samples> samples_;                    ///< of the current phase, by counter
  int phase_ = 0;
};

}  // namespace

void add_counter_totals(const RecordReader& record, Measurements& run) {
  CounterFold(record, run).run();
}

}  // namespace crosstalk
