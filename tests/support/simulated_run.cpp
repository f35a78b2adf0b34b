#include "support/simulated_run.hpp"

#include <fmt/format.h>

#include "core/random.hpp"
#include "record/resolution.hpp"
#include "record/writer.hpp"

namespace crosstalk {
namespace {

constexpr int simulated_trials = 5;
constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t flow_bytes = 4'000'000'000;

struct SimulatedJob {
  const char* name;
  int first_rank;
  int ranks;
  std::int64_t compute_ns;
  std::int64_t jitter_ns;
};

/// Uniform within `reach` of 0.
std::int64_t swing(Seed seed, std::int64_t reach) {
  return static_cast<std::int64_t>(seed.below(2 * reach + 1)) - reach;
}

RecordHeader header_of(const SimulatedRun& run, const std::vector<SimulatedJob>& jobs) {
  RecordHeader header{.planned_phases = 3 * simulated_trials,
                      .emulated = true,
                      .arms = {{.name = "default", .counter_interval_ns = 100 * millisecond}}};
  for (int rank = 0; rank < run.ranks; ++rank) {
    const RankRow& row = header.ranks.emplace_back(
        RankRow{fmt::format("node{:05}", rank / 8), fmt::format("eth{}", rank % 8), "", true});
    for (int counter = 0; counter < run.counters; ++counter) {
      const std::string meaning = counter == 0 ? "bytes_out" : fmt::format("errors_{}", counter);
      header.counters.push_back({row.host, row.nic, meaning, "ethtool " + row.nic + ' ' + meaning,
                                 counter == 0 ? "bytes" : "packets"});
    }
  }
  for (const SimulatedJob& job : jobs)
    header.jobs.push_back(
        {.name = job.name,
         .pattern = "ring-allreduce",
         .size = flow_bytes / 2,
         .ranks = fmt::format("{}-{}", job.first_rank, job.first_rank + job.ranks - 1),
         .compute_ns = job.compute_ns,
         .jitter_ns = job.jitter_ns,
         .transport = "tcp",
         .paths = "hash",
         .memory = "host",
         .bus_factor = 2,
         .protocol = "tcp"});
  return header;
}

class SimulatedPhase {
 public:
  SimulatedPhase(const SimulatedRun& run, RecordWriter& writer, int phase, std::int64_t open_ns)
      : run_(run), writer_(writer), phase_(phase), open_ns_(open_ns), close_ns_(open_ns) {}

  void add_job(int row, const SimulatedJob& job) {
    const Seed seed = Seed(phase_).with(row);
    const std::int64_t transfer_ns = (is_together() ? 120 : 90) * millisecond;
    const std::int64_t resolution = resolution_for(transfer_ns);
    std::vector<std::int64_t> ends{open_ns_};
    for (int i = 0; i < run_.iterations; ++i) {
      const bool stalls = phase_ == 5 && row == 0 && i == run_.iterations / 3;
      ends.push_back(ends.back() + job.compute_ns + job.jitter_ns + transfer_ns +
                     swing(seed.with(i), 2 * millisecond) + (stalls ? SimulatedRun::stall_ns : 0));
    }
    close_ns_ = std::max(close_ns_, ends.back());

    std::vector<IterationRow> rows;
    std::vector<FlowRow> flows;
    std::vector<SendingRow> sending;
    for (int place = 0; place < job.ranks; ++place) {
      const int rank = job.first_rank + place;
      const Seed own = seed.with("rank").with(rank);
      const auto end_of = [&](int i) {
        return rounded_to(resolution, ends[i] + swing(own.with(2 * i), millisecond / 2));
      };
      for (int i = 0; i < run_.iterations; ++i)
        rows.push_back(
            {phase_, row, rank, true, i, end_of(i), end_of(i + 1),
             rounded_to(resolution, job.compute_ns + swing(own.with(2 * i + 1), job.jitter_ns))});
      if (rows.size() > 80'000 || place + 1 == job.ranks) {
        writer_.append(rows);
        rows.clear();
      }
      flows.push_back({phase_, row, rank, job.first_rank + (place + 1) % job.ranks, flow_bytes,
                       static_cast<int>(own.below(65536)), 4791, true});
      sending.push_back({phase_, row, rank, 0.4 + own.fraction() / 100});
    }
    writer_.append(flows);
    writer_.append(sending);
    writer_.append(std::vector<WindowRow>{
        {.phase = phase_, .job = row, .iterations = run_.iterations, .resolution_ns = resolution}});
  }

  /// Gives the time when it closed.
  std::int64_t commit() {
    std::vector<CounterSampleRow> samples;
    for (int counter = 0; counter < run_.ranks * run_.counters; ++counter) {
      // Counts of bytes keep every reading, and counts that stand still only their ends.
      const bool counts_bytes = counter % run_.counters == 0;
      const int steps = counts_bytes ? 20 : 1;
      const Seed host = Seed(phase_).with(counter / run_.counters / 8);
      for (int step = 0; step <= steps; ++step)
        samples.push_back(
            {phase_, counter,
             open_ns_ + (close_ns_ - open_ns_) * step / steps + swing(host.with(step), 100'000),
             counts_bytes ? flow_bytes * run_.iterations * (phase_ * steps + step) / steps : 0});
      if (samples.size() < 80'000) continue;
      writer_.append(samples);
      samples.clear();
    }
    writer_.append(samples);
    writer_.append(std::vector<PhaseRow>{{0, phase_ / 3, is_together() ? "together" : "alone",
                                          is_together() ? std::nullopt : std::optional(phase_ % 3),
                                          open_ns_, close_ns_}});
    writer_.commit_phase();
    return close_ns_;
  }

  [[nodiscard]] bool is_together() const { return phase_ % 3 == 2; }

 private:
  const SimulatedRun& run_;
  RecordWriter& writer_;
  int phase_;
  std::int64_t open_ns_;
  std::int64_t close_ns_;
};

}  // namespace

void SimulatedRun::write(const std::filesystem::path& path,
                         const std::function<void()>& on_saved) const {
  const std::vector<SimulatedJob> jobs{
      {"gpt", 0, ranks - ranks / 4, 120 * millisecond, 1'200'000},
      {"bert", ranks - ranks / 4, ranks / 4, 30 * millisecond, 1'500'000}};
  RecordWriter writer(path, header_of(*this, jobs), Existing::replace);
  std::int64_t time_ns = 0;
  for (int index = 0; index < 3 * simulated_trials; ++index) {
    SimulatedPhase phase(*this, writer, index, time_ns + 500 * millisecond);
    for (int job = 0; job < 2; ++job)
      if (phase.is_together() || index % 3 == job) phase.add_job(job, jobs[job]);
    time_ns = phase.commit();
  }
  if (on_saved) on_saved();
  writer.finish();
}

}  // namespace crosstalk
