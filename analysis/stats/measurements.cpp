#include "analysis/stats/measurements.hpp"

#include "analysis/stats/counter_totals.hpp"
#include "analysis/stats/fabric_tables.hpp"
#include "analysis/stats/iteration_fold.hpp"
#include "analysis/stats/old_records.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/units.hpp"
#include "record/damage.hpp"

namespace crosstalk {
namespace {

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
    for (const LinkDirection direction : run.links.parse(row.links.value_or(""))) {
      trial.link_bytes[direction] += static_cast<double>(row.bytes);
      ++trial.link_flows[direction];
      if (row.free_path) trial.had_free_path[direction] |= *row.free_path;
    }
  });
}

/// Calls `visit(row, trial, position, ranks)` for each row of one rank of a job.
template <class Row, class Visit>
void scan_by_rank(const RecordReader& record, Measurements& run, Visit visit) {
  std::vector<std::map<int, std::size_t>> positions(run.job_ranks.size());
  record.scan<Row>([&](const Row& row) {
    JobTrial& trial = trial_of(record, run, row.phase, row.job);
    auto& of_rank = positions[row.job];
    if (of_rank.empty())
      for (const int rank : run.job_ranks[row.job]) of_rank.emplace(rank, of_rank.size());
    record.require(of_rank.contains(row.rank), "a row is of a rank outside its job");
    visit(row, trial, of_rank[row.rank], run.job_ranks[row.job].size());
  });
}

void read_sending(const RecordReader& record, Measurements& run) {
  scan_by_rank<SendingRow>(
      record, run,
      [](const SendingRow& row, JobTrial& trial, std::size_t position, std::size_t ranks) {
        trial.rank_sending.resize(ranks);
        trial.rank_sending[position] = row.share;
      });
}

void read_rank_totals(const RecordReader& record, Measurements& run) {
  scan_by_rank<RankTotalRow>(
      record, run,
      [](const RankTotalRow& row, JobTrial& trial, std::size_t position, std::size_t ranks) {
        if (trial.sorted_ns.empty()) return;
        const auto count = static_cast<double>(trial.sorted_ns.size());
        trial.rank_transfer_s.resize(ranks);
        trial.rank_compute_s.resize(ranks);
        trial.rank_compute_s[position] = seconds(Duration(row.compute_ns)) / count;
        trial.rank_transfer_s[position] =
            seconds(Duration(row.length_ns)) / count - trial.rank_compute_s[position];
      });
  for (const auto& phase : run.trials)
    for (const auto& [job, trial] : phase)
      record.require(
          trial.sorted_ns.empty() || trial.rank_transfer_s.size() == run.job_ranks[job].size(),
          "a summarised job has no totals for its ranks");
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
  for (const DimensionRow& dimension : header.dimensions)
    record.require(is_row_of(dimension.job, header.jobs), "a dimension belongs to no job");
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
  if (const std::string observer = record.header().fact(observer_key); !observer.empty())
    throw InputError("{} is from {}, and has no iterations; only `crosstalk report` reads it",
                     record.path().string(), observer);
  Measurements run{.header = record.header(),
                   .complete = record.complete(),
                   .parts_folder = parts_folder(record.path()).string()};
  migrate_old_record(run.header);
  // Reports do without a fabric that they cannot read, which must not hide damage.
  located(record.path().string(), [&] { stored_fabric(run.header.graph, FabricOrigin::given); });
  read_jobs(record, run);
  read_phases(record, run);
  add_iterations(record, run);
  if (!run.is_imported()) read_rank_totals(record, run);
  read_paths(record, run);
  read_sending(record, run);
  for (auto& [window, timeline] : read_timelines(record, run.job_ranks))
    trial_of(record, run, window.first, window.second).step = std::move(timeline);
  run.events = record.read<EventRow>();
  add_counter_totals(record, run);
  return run;
}

}  // namespace crosstalk
