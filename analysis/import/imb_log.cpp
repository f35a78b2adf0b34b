#include <algorithm>
#include <array>
#include <utility>

#include "analysis/import/collectives.hpp"
#include "analysis/import/log_readers.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct ImbBenchmark {
  std::string_view name;
  std::string_view pattern;     ///< empty for "imb:" and its name
  std::string_view collective;  ///< that gives its bus factor, and says if a size is one share
  /// Between pairs: the messages that pass one after another in an iteration, or leave one rank.
  int messages = 0;
  bool prints_half = false;  ///< of a round trip
};

constexpr auto imb_benchmarks = std::to_array<ImbBenchmark>({
    {"pingpong", "pingpong", "", 2, true},
    {"pingpongspecificsource", "", "", 2, true},
    {"pingponganysource", "", "", 2, true},
    {"pingping", "", "", 1},
    {"pingpingspecificsource", "", "", 1},
    {"pingpinganysource", "", "", 1},
    {"sendrecv", "", "", 1},
    {"exchange", "", "", 2},
    {"uniband"},
    {"biband"},
    {"allreduce", "mpi:allreduce", "allreduce"},
    {"reduce", "mpi:reduce", "reduce"},
    {"reduce_local"},
    {"reduce_scatter", "mpi:reduce-scatter", "reduce-scatter"},
    {"reduce_scatter_block", "", "reduce-scatter"},
    {"allgather", "mpi:allgather", "allgather"},
    {"allgatherv", "", "allgather"},
    {"gather", "mpi:gather", "gather"},
    {"gatherv", "", "gather"},
    {"scatter", "mpi:scatter", "scatter"},
    {"scatterv", "", "scatter"},
    {"alltoall", "mpi:alltoall", "alltoall"},
    {"alltoallv", "", "alltoall"},
    {"bcast", "mpi:broadcast", "broadcast"},
    {"barrier", "mpi:barrier"},
});

class ImbText {
 public:
  ImbText(const ImportHints& hints, ImportedLog& log) : hints_(hints), log_(log) {}

  void read(std::string_view line, std::size_t number) {
    line_ = number;
    const bool is_comment = line.starts_with('#');
    std::vector<std::string_view> all = words(line);
    if (std::ranges::count(all, "#repetitions") > 0) return read_header(all);
    if (!is_comment) {
      if (!columns_.empty() && !all.empty() && to_amount(all[0])) read_row(all);
      return;
    }
    all = words(line.substr(1));
    if (all.size() < 2) return;
    if (line.find("MPI Benchmark") != std::string_view::npos && all.back().starts_with("part")) {
      read_banner(all);
    } else if (all[0] == "Benchmarking") {
      begin(lower(all[1]));
    } else if (all[0] == "All" && all.back() == "MPI_Finalize") {
      unfinished_.clear();
      columns_.clear();
    } else if (const auto word = std::ranges::find(all, "#processes"); all.end() - word > 2) {
      read_ranks(word[2]);
    } else if (all.size() > 4 && all[2] == "groups") {
      read_ranks(all[4]);
    }
  }

  void finish() {
    if (!unfinished_.empty()) note_cut_short(log_, std::exchange(unfinished_, ""));
  }

 private:
  [[nodiscard]] std::string here() const { return fmt::format("{}:{}", log_.file, line_); }

  /// "Intel(R) MPI Benchmarks 2019 Update 6, MPI-1 part"
  void read_banner(const std::vector<std::string_view>& all) {
    finish();
    columns_.clear();
    const std::string_view part = all[all.size() - 2];
    if (part != "MPI-1")
      throw InputError("{}: this is IMB's {} part, and only IMB-MPI1 is read", here(), part);
    const auto version = std::find_if(all.begin(), all.end() - 2, [](std::string_view word) {
      return word.find_first_of("0123456789") != std::string_view::npos;
    });
    log_.version = join({version, all.end() - 2}, " ");
    std::erase(log_.version, ',');
  }

  void begin(std::string name) {
    if (unfinished_.empty()) unfinished_ = here();
    // With -multi, groups of ranks run it side by side, which is other work than one group alone.
    is_multi_ = name.starts_with("multi-");
    benchmark_ = located(here(), [&] {
      return &find_named(imb_benchmarks, "IMB-MPI1 benchmark", name.substr(is_multi_ ? 6 : 0));
    });
    log_.runs.push_back({.pattern = is_multi_ || benchmark_->pattern.empty()
                                        ? "imb:" + name
                                        : std::string(benchmark_->pattern)});
    columns_.clear();
    has_noted_wrong_ = false;
  }

  void read_ranks(std::string_view word) {
    if (benchmark_ == nullptr || !columns_.empty()) return;
    const auto ranks = static_cast<int>(located(
        here(), [&] { return parse_integer(word.substr(0, word.find(';')), 1, most_ranks); }));
    check_ranks_hint(hints_, ranks, here());
    LoggedRun& run = log_.runs.back();
    run.hosts.resize(ranks);
    shares_ = 1;
    if (benchmark_->messages > 0) run.bus_factor = benchmark_->messages;
    if (benchmark_->collective.empty()) return;
    const LoggedCollective& collective = collective_named(benchmark_->collective);
    run.bus_factor = collective.bus_factor(ranks);
    if (collective.is_shared_out && !prints_whole_vector()) shares_ = ranks;
  }

  /// Reduce_scatter did so until release 2019. Those before 2017 are numbered up to 4.1.
  [[nodiscard]] bool prints_whole_vector() const {
    if (benchmark_->name != "reduce_scatter") return false;
    if (log_.version.empty())
      throw InputError(
          "{}: the size of Reduce_scatter changed its meaning in IMB 2019; keep the log's first "
          "lines, which give the release",
          here());
    return to_integer(log_.version.substr(0, 4)).value_or(0) < 2019;
  }

  [[nodiscard]] std::string_view cell(const std::vector<std::string_view>& row,
                                      std::string_view title) const {
    const auto found = std::ranges::find(columns_, title);
    return found == columns_.end() ? "" : row[found - columns_.begin()];
  }

  [[nodiscard]] bool has(std::string_view title) const { return !cell(columns_, title).empty(); }

  void read_header(const std::vector<std::string_view>& all) {
    if (benchmark_ == nullptr || log_.runs.back().hosts.empty() || !columns_.empty())
      throw InputError(
          "{}: this table lacks the lines '# Benchmarking' and '# #processes' above it", here());
    columns_ = all;
    if (!has("t[usec]") && !has("t_max[usec]") && !has("Msg/sec"))
      throw InputError("{}: this table has no t[usec], t_max[usec] or Msg/sec", here());
    if (has("t_max[usec]")) log_.remarks.emplace("A time is the slowest rank's, t_max.");
    if (has("Msg/sec"))
      log_.remarks.emplace("Uniband and Biband give the time per message, of all ranks together.");
    if (benchmark_->prints_half)
      log_.remarks.emplace("PingPong's time is a round trip, twice what IMB prints.");
    if (shares_ > 1)
      log_.remarks.emplace(
          "Where IMB prints one rank's share, the size is that of all the shares.");
  }

  /// Zero if there is none.
  [[nodiscard]] double microseconds_in(const std::vector<std::string_view>& row,
                                       std::int64_t size) const {
    if (!has("Msg/sec"))
      return to_amount(cell(row, has("t[usec]") ? "t[usec]" : "t_max[usec]")).value_or(0) *
             (benchmark_->prints_half ? 2 : 1);
    // The rate of messages comes first, since it does not depend on the release's megabyte.
    const double bytes = to_amount(cell(row, "Mbytes/sec")).value_or(0) * 1e6;
    const double rate =
        with_more_digits(cell(row, "Msg/sec"), size > 0 ? bytes / static_cast<double>(size) : 0);
    return rate > 1e-6 ? 1e6 / rate : 0;
  }

  /// A size that ran out of time or memory has a sentence in place of its figures.
  void read_row(const std::vector<std::string_view>& row) {
    if (row.size() != columns_.size()) return note_skipped_row(log_, line_);
    const auto size = has("#bytes") ? to_message_size(cell(row, "#bytes")) : 0;
    const auto repetitions = to_integer(cell(row, "#repetitions"));
    const double time = size ? microseconds_in(row, *size) : 0;
    if (!size || !repetitions || time <= 0) return note_skipped_row(log_, line_);
    log_.runs.back().times.push_back(
        {*size * shares_, time, *repetitions,
         is_multi_ && has("Group") ? fmt::format("group {}", cell(row, "Group")) : ""});
    if (to_amount(cell(row, "defects")) > 0 && !std::exchange(has_noted_wrong_, true))
      note_wrong_values(log_, here());
  }

  const ImportHints& hints_;
  ImportedLog& log_;
  std::size_t line_ = 0;
  std::string unfinished_;  ///< where the launch began, until its last line
  // Of the current table:
  const ImbBenchmark* benchmark_ = nullptr;
  std::vector<std::string_view> columns_;
  std::int64_t shares_ = 1;
  bool is_multi_ = false;
  bool has_noted_wrong_ = false;
};

}  // namespace

void read_imb(const std::vector<std::string_view>& lines, const ImportHints& hints,
              ImportedLog& log) {
  ImbText reader(hints, log);
  for (std::size_t i = 0; i < lines.size(); ++i) reader.read(lines[i], i + 1);
  reader.finish();
  check_pattern_hint(hints, log);
}

}  // namespace crosstalk
