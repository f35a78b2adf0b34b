#include "analysis/measurements.hpp"

#include <limits>

#include "analysis/counter_totals.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"

namespace crosstalk {
namespace {

template <class Table>
bool is_row_of(std::int64_t index, const Table& table) {
  return index >= 0 && index < std::ssize(table);
}

double in_seconds(std::int64_t ns) { return static_cast<double>(ns) * 1e-9; }

/// Folds one job's counted rows in one phase, which come rank by rank, into the job's iterations.
class IterationFold {
 public:
  IterationFold(const RecordReader& record, const std::vector<int>& ranks)
      : record_(record), transfer_ns_(ranks.size()), compute_ns_(ranks.size()) {
    for (const int rank : ranks) position_of_.emplace(rank, position_of_.size());
  }

  void add(const IterationRow& row) {
    constexpr std::int64_t largest_time = std::int64_t{1} << 60;
    if (row.rank != rank_) begin_rank(row);
    record_.require(row.iteration == first_ + next_, "a rank's iterations are not consecutive");
    record_.require(row.start_ns > -largest_time && row.start_ns <= row.end_ns &&
                        row.end_ns < largest_time && row.compute_ns >= 0 &&
                        row.compute_ns < largest_time,
                    "an iteration has impossible times");
    if (next_ == std::ssize(latest_)) latest_.push_back({row.start_ns, row.end_ns, row.compute_ns});
    Latest& latest = latest_[next_++];
    latest = {std::max(latest.start, row.start_ns), std::max(latest.end, row.end_ns),
              std::max(latest.compute, row.compute_ns)};
    transfer_ns_[position_] += static_cast<double>(row.end_ns - row.start_ns - row.compute_ns);
    compute_ns_[position_] += static_cast<double>(row.compute_ns);
    ++rows_;
  }

  void finish(JobTrial& trial) const {
    constexpr std::size_t timeline_buckets = 300;
    record_.require(rows_ == latest_.size() * transfer_ns_.size(),
                    "a job's ranks have different iterations");
    const auto count = static_cast<double>(latest_.size());
    trial.begin_ns = latest_.front().start;
    trial.end_ns = latest_.back().end;
    trial.sorted_ns.reserve(latest_.size());
    double total_ns = 0;
    double compute_ns = 0;
    for (const Latest& latest : latest_) {
      total_ns += static_cast<double>(trial.sorted_ns.emplace_back(latest.end - latest.start));
      compute_ns += static_cast<double>(latest.compute);
    }
    trial.mean_s = total_ns * 1e-9 / count;
    trial.mean_transfer_s = (total_ns - compute_ns) * 1e-9 / count;
    trial.timeline = thin(latest_.size(), timeline_buckets, [&](std::size_t i) {
      return Point{in_seconds(latest_[i].end - trial.begin_ns), in_seconds(trial.sorted_ns[i])};
    });
    std::ranges::sort(trial.sorted_ns);
    for (const double sum : transfer_ns_) trial.rank_transfer_s.push_back(sum * 1e-9 / count);
    for (const double sum : compute_ns_) trial.rank_compute_s.push_back(sum * 1e-9 / count);
  }

 private:
  struct Latest {
    std::int64_t start;
    std::int64_t end;
    std::int64_t compute;
  };

  void begin_rank(const IterationRow& row) {
    const auto found = position_of_.extract(row.rank);
    record_.require(!found.empty(), "an iteration is out of order, or of a rank outside its job");
    position_ = found.mapped();
    rank_ = row.rank;
    next_ = 0;
    if (rows_ == 0) first_ = row.iteration;
  }

  const RecordReader& record_;
  std::map<int, std::size_t> position_of_;  ///< of the ranks still to come
  std::vector<double> transfer_ns_;
  std::vector<double> compute_ns_;
  std::vector<Latest> latest_;
  std::optional<int> rank_;
  std::size_t position_ = 0;
  std::int64_t first_ = 0;
  std::int64_t next_ = 0;
  std::size_t rows_ = 0;
};

void read_iterations(const RecordReader& record, Measurements& run) {
  int phase = 0;
  std::map<int, IterationFold> folds;
  const auto finish_phase = [&] {
    for (const auto& [job, fold] : folds) fold.finish(run.trials[phase].at(job));
    folds.clear();
  };
  record.scan<IterationRow>([&](const IterationRow& row) {
    if (!row.counted) return;
    if (row.phase != phase) {
      record.require(row.phase > phase, "the iterations are not in order of phase");
      finish_phase();
      phase = row.phase;
    }
    auto fold = folds.find(row.job);
    if (fold == folds.end()) {
      record.require(is_row_of(phase, run.trials) && run.trials[phase].contains(row.job),
                     "an iteration belongs to no window");
      fold = folds.try_emplace(row.job, record, run.job_ranks[row.job]).first;
    }
    fold->second.add(row);
  });
  finish_phase();
}

JobTrial& trial_of(const RecordReader& record, Measurements& run, int phase, int job) {
  record.require(is_row_of(phase, run.trials) && run.trials[phase].contains(job),
                 "a row belongs to no window");
  return run.trials[phase][job];
}

void read_paths(const RecordReader& record, Measurements& run) {
  record.scan<PathRow>([&](const PathRow& row) {
    JobTrial& trial = trial_of(record, run, row.phase, row.job);
    trial.knows_all_paths = (trial.knows_all_paths || trial.paths_learnt.empty()) && row.links;
    trial.paths_learnt.insert(row.learnt);
    for (const int direction : run.links.parse(row.links.value_or(""))) {
      trial.link_bytes[direction] += static_cast<double>(row.bytes);
      if (row.free_path) trial.had_free_path[direction] |= *row.free_path;
    }
  });
}

void read_sending(const RecordReader& record, Measurements& run) {
  std::vector<std::map<int, std::size_t>> positions(run.job_ranks.size());
  record.scan<SendingRow>([&](const SendingRow& row) {
    JobTrial& trial = trial_of(record, run, row.phase, row.job);
    auto& of_rank = positions[row.job];
    if (of_rank.empty())
      for (const int rank : run.job_ranks[row.job]) of_rank.emplace(rank, of_rank.size());
    record.require(of_rank.contains(row.rank), "a row is of a rank outside its job");
    trial.rank_sending.resize(run.job_ranks[row.job].size());
    trial.rank_sending[of_rank[row.rank]] = row.share;
  });
}

void read_jobs(const RecordReader& record, Measurements& run) {
  const RecordHeader& header = run.header;
  record.require(!header.jobs.empty(), "it has no jobs");
  for (const JobRow& job : header.jobs) {
    record.require(is_row_of(job.arm, header.arms), "a job belongs to no arm");
    const auto& ranks = run.job_ranks.emplace_back(
        located(record.path().string(), [&] { return parse_rank_list(job.ranks); }));
    record.require(is_row_of(std::ranges::max(ranks), header.ranks), "a job has an unknown rank");
  }
}

void read_phases(const RecordReader& record, Measurements& run) {
  run.phases = record.read<PhaseRow>();
  record.require(!run.complete || std::ssize(run.phases) == run.header.planned_phases,
                 "some of its phases are missing");
  for (const PhaseRow& phase : run.phases)
    record.require(is_row_of(phase.arm, run.header.arms), "a phase belongs to no arm");
  run.trials.resize(run.phases.size());
  record.scan<WindowRow>([&](const WindowRow& window) {
    record.require(is_row_of(window.phase, run.phases) && is_row_of(window.job, run.header.jobs),
                   "a window belongs to no phase or no job");
    JobTrial& trial = run.trials[window.phase][window.job];
    trial.window = window;
    if (!window.average_ns) return;
    record.require(*window.average_ns > 0 && *window.average_ns < 1e18, "an average is impossible");
    trial.mean_s = trial.mean_transfer_s = *window.average_ns * 1e-9;
  });
}

}  // namespace

Measurements read_measurements(const RecordReader& record) {
  Measurements run{.header = record.header(),
                   .complete = record.complete(),
                   .parts_folder = parts_folder(record.path()).string()};
  read_jobs(record, run);
  read_phases(record, run);
  read_iterations(record, run);
  read_paths(record, run);
  read_sending(record, run);
  run.events = record.read<EventRow>();
  add_counter_totals(record, run);
  return run;
}

}  // namespace crosstalk
