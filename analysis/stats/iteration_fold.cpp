#include "analysis/stats/iteration_fold.hpp"

#include "core/vectorised.hpp"

namespace crosstalk {
namespace {

using Times = std::span<const std::int64_t>;

double in_seconds(std::int64_t ns) { return static_cast<double>(ns) * 1e-9; }

/// Some rows of one rank.
struct RankTimes {
  Times iteration;
  Times start;
  Times end;
  Times compute;
};

/// Of a job's ranks, in each iteration.
struct LatestTimes {
  std::vector<std::int64_t> start;
  std::vector<std::int64_t> end;
  std::vector<std::int64_t> compute_end;
};

struct RankSums {
  bool are_consecutive;
  bool are_possible;
  std::uint64_t length_ns;
  std::uint64_t compute_ns;
};

/// Sums are unsigned, since a damaged record's may overflow.
CROSSTALK_VECTORISED RankSums sum_up(const RankTimes& rows, std::uint64_t first_iteration) {
  constexpr std::uint64_t largest_time = std::uint64_t{1} << 60;
  std::uint64_t gaps = 0;
  std::uint64_t all_bits = 0;
  std::uint64_t length_ns = 0;
  std::uint64_t compute_ns = 0;
  for (std::size_t i = 0; i < rows.start.size(); ++i) {
    const std::uint64_t start = rows.start[i];
    const std::uint64_t length = rows.end[i] - start;
    gaps |= rows.iteration[i] ^ (first_iteration + i);
    all_bits |= (start + largest_time / 2) | length | rows.compute[i];
    length_ns += length;
    compute_ns += rows.compute[i];
  }
  return {gaps == 0, all_bits < largest_time, length_ns, compute_ns};
}

CROSSTALK_VECTORISED void keep_larger(std::int64_t* kept, Times times) {
  for (std::size_t i = 0; i < times.size(); ++i) kept[i] = std::max(kept[i], times[i]);
}

CROSSTALK_VECTORISED void keep_larger_sum(std::int64_t* kept, Times starts, Times lengths) {
  for (std::size_t i = 0; i < starts.size(); ++i)
    kept[i] = std::max(kept[i], starts[i] + lengths[i]);
}

void keep_latest(std::vector<std::int64_t>& latest, std::size_t first, Times times) {
  if (latest.size() < first + times.size()) latest.resize(first + times.size(), INT64_MIN);
  keep_larger(latest.data() + first, times);
}

/// Folds one job's counted rows in one phase, which come rank by rank, into the job's iterations.
class IterationFold {
 public:
  IterationFold(const RecordReader& record, const std::vector<int>& ranks)
      : record_(record), transfer_ns_(ranks.size()), compute_ns_(ranks.size()) {
    for (const int rank : ranks) position_of_.emplace(rank, position_of_.size());
  }

  void add(int rank, const RankTimes& rows) {
    if (rank != rank_) begin_rank(rank, rows.iteration.front());
    const RankSums sums = sum_up(rows, first_ + next_);
    record_.require(sums.are_consecutive, "a rank's iterations are not consecutive");
    record_.require(sums.are_possible, "an iteration has impossible times");
    keep_latest(latest_.start, next_, rows.start);
    keep_latest(latest_.end, next_, rows.end);
    latest_.compute_end.resize(latest_.end.size(), INT64_MIN);
    keep_larger_sum(latest_.compute_end.data() + next_, rows.start, rows.compute);
    transfer_ns_[position_] +=
        static_cast<double>(sums.length_ns) - static_cast<double>(sums.compute_ns);
    compute_ns_[position_] += static_cast<double>(sums.compute_ns);
    next_ += rows.start.size();
    rows_ += rows.start.size();
  }

  void finish(JobTrial& trial) const {
    constexpr std::size_t timeline_buckets = 300;
    record_.require(rows_ == latest_.end.size() * transfer_ns_.size(),
                    "a job's ranks have different iterations");
    const auto count = static_cast<double>(latest_.end.size());
    trial.begin_ns = latest_.start.front();
    trial.end_ns = latest_.end.back();
    trial.sorted_ns.reserve(latest_.end.size());
    double total_ns = 0;
    double compute_ns = 0;
    for (std::size_t i = 0; i < latest_.end.size(); ++i) {
      total_ns +=
          static_cast<double>(trial.sorted_ns.emplace_back(latest_.end[i] - latest_.start[i]));
      // The rank that computes longest need not be the one that started last.
      compute_ns += static_cast<double>(latest_.compute_end[i] - latest_.start[i]);
    }
    trial.mean_s = total_ns * 1e-9 / count;
    trial.mean_transfer_s = (total_ns - compute_ns) * 1e-9 / count;
    trial.timeline = thin(latest_.end.size(), timeline_buckets, [&](std::size_t i) {
      return Point{in_seconds(latest_.end[i] - trial.begin_ns), in_seconds(trial.sorted_ns[i])};
    });
    std::ranges::sort(trial.sorted_ns);
    for (const double sum : transfer_ns_) trial.rank_transfer_s.push_back(sum * 1e-9 / count);
    for (const double sum : compute_ns_) trial.rank_compute_s.push_back(sum * 1e-9 / count);
  }

 private:
  void begin_rank(int rank, std::int64_t iteration) {
    const auto found = position_of_.extract(rank);
    record_.require(!found.empty(), "an iteration is out of order, or of a rank outside its job");
    position_ = found.mapped();
    rank_ = rank;
    next_ = 0;
    if (rows_ == 0) first_ = iteration;
  }

  const RecordReader& record_;
  std::map<int, std::size_t> position_of_;  ///< of the ranks still to come
  std::vector<double> transfer_ns_;
  std::vector<double> compute_ns_;
  LatestTimes latest_;
  std::optional<int> rank_;
  std::size_t position_ = 0;
  std::uint64_t first_ = 0;
  std::size_t next_ = 0;
  std::size_t rows_ = 0;
};

/// The columns that say whose a row is.
struct RowOwners {
  std::span<const std::int32_t> phase;
  std::span<const std::int32_t> job;
  std::span<const std::int32_t> rank;
  std::span<const std::uint8_t> counted;
};

/// The first row after `first` that differs from it in any of them.
CROSSTALK_VECTORISED std::size_t end_of_like_rows(const RowOwners& rows, std::size_t first) {
  constexpr std::size_t stride = 64;
  const auto difference = [&](std::size_t row) {
    return (rows.phase[row] ^ rows.phase[first]) | (rows.job[row] ^ rows.job[first]) |
           (rows.rank[row] ^ rows.rank[first]) | (rows.counted[row] ^ rows.counted[first]);
  };
  std::size_t end = first;
  for (; end + stride <= rows.rank.size(); end += stride) {
    int differences = 0;
    for (std::size_t i = 0; i < stride; ++i) differences |= difference(end + i);
    if (differences != 0) break;
  }
  while (end < rows.rank.size() && difference(end) == 0) ++end;
  return end;
}

class PhaseFolds {
 public:
  PhaseFolds(const RecordReader& record, Measurements& run) : record_(record), run_(run) {}

  void add(const Block& block) {
    const RowOwners owners{block.values<std::int32_t>("phase"), block.values<std::int32_t>("job"),
                           block.values<std::int32_t>("rank"),
                           block.values<std::uint8_t>("counted")};
    const RankTimes all{
        block.values<std::int64_t>("iteration"), block.values<std::int64_t>("start_ns"),
        block.values<std::int64_t>("end_ns"), block.values<std::int64_t>("compute_ns")};
    for (std::size_t first = 0, count = 0; first < block.rows; first += count) {
      count = end_of_like_rows(owners, first) - first;
      if (owners.counted[first] == 0) continue;
      fold_of(owners.phase[first], owners.job[first], owners.rank[first])
          .add(owners.rank[first],
               {all.iteration.subspan(first, count), all.start.subspan(first, count),
                all.end.subspan(first, count), all.compute.subspan(first, count)});
    }
  }

  void finish_phase() {
    for (const auto& [job, fold] : folds_) fold.finish(run_.trials[phase_].at(job));
    folds_.clear();
  }

 private:
  IterationFold& fold_of(int phase, int job, int rank) {
    if (phase != phase_) {
      record_.require(phase > phase_, "the iterations are not in order of phase");
      finish_phase();
      phase_ = phase;
    }
    record_.require(phase < std::ssize(run_.trials) && run_.trials[phase].contains(job),
                    "an iteration belongs to no window");
    static const std::vector<int> whole_job{every_rank};
    const bool is_summary =
        rank == every_rank && (is_imported_ || run_.trials[phase][job].window.summarised == true);
    return folds_.try_emplace(job, record_, is_summary ? whole_job : run_.job_ranks[job])
        .first->second;
  }

  const RecordReader& record_;
  Measurements& run_;
  bool is_imported_ = run_.is_imported();
  int phase_ = 0;
  std::map<int, IterationFold> folds_;  ///< by job
};

}  // namespace

void add_iterations(const RecordReader& record, Measurements& run) {
  PhaseFolds folds(record, run);
  record.scan_blocks(block_of<IterationRow>(), [&](const Block& block) { folds.add(block); });
  folds.finish_phase();
}

}  // namespace crosstalk
