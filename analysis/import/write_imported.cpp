#include <fmt/format.h>

#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "analysis/import/import.hpp"
#include "analysis/stats/measurements.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "plan/plan.hpp"
#include "record/notes.hpp"
#include "record/writer.hpp"

namespace crosstalk {
namespace {

using Hosts = std::vector<std::string>;

std::string names_of_files(std::vector<std::string> files) {
  for (std::string& file : files) file = std::filesystem::path(file).filename().string();
  return join(files);
}

/// "n0, n2, ".
std::string names_of_hosts(Hosts hosts) {
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  return hosts.empty() ? "" : some_of(hosts) + ", ";
}

/// A log gives only lengths, so the iterations are laid end to end from 0.
void append_iterations(RecordWriter& writer, const WindowRow& window, const LoggedTime& time) {
  constexpr std::size_t batch = 1 << 16;
  std::vector<IterationRow> rows;
  std::int64_t start_ns = 0;
  for (std::size_t i = 0; i < time.iteration_ns.size(); ++i) {
    rows.push_back({.phase = window.phase,
                    .job = window.job,
                    .rank = every_rank,
                    .counted = i >= time.warmup_iterations,
                    .iteration = static_cast<std::int64_t>(i),
                    .start_ns = start_ns,
                    .end_ns = start_ns + time.iteration_ns[i]});
    start_ns = rows.back().end_ns;
    if (rows.size() == batch) writer.append(std::exchange(rows, {}));
  }
  writer.append(rows);
}

class RecordBuilder {
 public:
  explicit RecordBuilder(const ImportedRuns& runs) : log_(runs.log) {
    for (const LoggedRun& run : log_.runs) {
      add_ranks(run.hosts);
      hosts_of_pattern_[run.pattern].insert(run.hosts);
      for (const LoggedTime& time : run.times) {
        variants_of_pattern_[run.pattern].insert(time.variant);
        arm_of_size_[time.size];
      }
    }
    for (auto& [size, arm] : arm_of_size_) {
      arm = static_cast<int>(header.arms.size());
      header.arms.push_back({.name = size ? fmt::format("size={}", *size) : "default"});
    }
    for (const LoggedRun& run : log_.runs)
      for (const LoggedTime& time : run.times) add_time(run, time);
    header.planned_phases = std::ssize(phases);
    add_facts(runs);
  }

  RecordHeader header;
  std::vector<PhaseRow> phases;
  std::vector<WindowRow> windows;
  std::vector<const LoggedTime*> times;  ///< of each window

 private:
  void add_ranks(const Hosts& hosts) {
    const std::size_t first = header.ranks.size();
    const std::size_t count = std::max<std::size_t>(hosts.size(), 1);
    if (!ranks_of_hosts_
             .try_emplace(hosts, count == 1 ? std::to_string(first)
                                            : fmt::format("{}-{}", first, first + count - 1))
             .second)
      return;
    if (first + count > most_ranks)
      throw InputError("{} has more than {} ranks", log_.file, most_ranks);
    for (std::size_t rank = 0; rank < count; ++rank)
      header.ranks.push_back({hosts.empty() ? "" : hosts[rank]});
  }

  void add_time(const LoggedRun& run, const LoggedTime& time) {
    // A name says only what tells the job from the log's others.
    std::string variant = variants_of_pattern_[run.pattern].size() > 1 && !time.variant.empty()
                              ? ' ' + time.variant
                              : "";
    if (time.in_place) variant += " in-place";
    std::string name = (run.pattern == not_known ? "job" : run.pattern) + variant;
    if (hosts_of_pattern_[run.pattern].size() > 1)
      name +=
          run.hosts.empty() || !run.hosts.front().empty()
              ? fmt::format(" on {}ranks {}", names_of_hosts(run.hosts), ranks_of_hosts_[run.hosts])
              : " on " + counted(std::ssize(run.hosts), "rank");
    const std::int64_t size = time.size.value_or(0);
    const int arm = arm_of_size_[time.size];
    const auto [job, is_new] = job_rows_.try_emplace({arm, name}, header.jobs.size());
    if (is_new)
      header.jobs.push_back(
          {.arm = arm,
           .name = name,
           .pattern = run.pattern,
           .size = size,
           .ranks = ranks_of_hosts_[run.hosts],
           .transport = log_.library,
           .bus_factor = run.bus_factor,
           .work = describe_work(run.pattern, std::ssize(run.hosts), size, {}, {},
                                 run.pattern.find("reduce") != std::string::npos) +
                   variant,
           .protocol = std::string(name_of(Protocol::library))});
    WindowRow& window = windows.emplace_back(WindowRow{.phase = static_cast<int>(phases.size()),
                                                       .job = job->second,
                                                       .iterations = time.iterations});
    if (time.iteration_ns.empty()) window.average_ns = time.microseconds * 1e3;
    check_total(time);
    times.push_back(&time);
    const int trial = trials_of_job_[{job->second, run.together}]++;
    phases.push_back(run.together ? PhaseRow{arm, trial, "together"}
                                  : PhaseRow{arm, trial, "alone", job->second});
  }

  /// Beyond this, the record's clock would overflow.
  void check_total(const LoggedTime& time) const {
    constexpr double ten_years_ns = 3650 * 86400e9;
    if (std::accumulate(time.iteration_ns.begin(), time.iteration_ns.end(), 0.0) > ten_years_ns)
      throw InputError("{}: one run's times add up to over ten years; check their unit", log_.file);
  }

  void add_facts(const ImportedRuns& runs) {
    std::set<std::string> variants;
    for (const auto& [pattern, own] : variants_of_pattern_) variants.insert(own.begin(), own.end());
    header.about = {{"imported", log_.tool},
                    {"log", names_of_files(runs.files_alone)},
                    {"benchmark_version", log_.version},
                    {"data_types", join({variants.begin(), variants.end()})}};
    if (!runs.files_together.empty())
      header.about.push_back({"log_together", names_of_files(runs.files_together)});
    if (!log_.remarks.empty())
      header.about.push_back({"remarks", join({log_.remarks.begin(), log_.remarks.end()}, " ")});
    if (arm_of_size_.contains(std::nullopt)) header.about.push_back({"size", not_known});
    std::vector<Finding> notes = log_.notes;
    if (ranks_of_hosts_.contains({})) {
      header.about.push_back({"ranks", not_known});
      // Without a size, the ranks would give no bandwidth either.
      if (!arm_of_size_.contains(std::nullopt))
        notes.push_back(
            {.code = codes::log_ranks_unknown,
             .summary = "The log does not say how many ranks ran, so there is no bus bandwidth.",
             .advice = "Import it with --ranks N."});
    }
    for (const Finding& note : notes) header.notes.push_back(note_of(note));
  }

  const ImportedLog& log_;
  std::map<Hosts, std::string> ranks_of_hosts_;
  std::map<std::string, std::set<Hosts>> hosts_of_pattern_;
  std::map<std::string, std::set<std::string>> variants_of_pattern_;
  std::map<std::optional<std::int64_t>, int> arm_of_size_;
  std::map<std::pair<int, std::string>, int> job_rows_;
  std::map<std::pair<int, bool>, int> trials_of_job_;  ///< alone, and together
};

}  // namespace

void write_imported(const ImportedRuns& runs, const std::filesystem::path& path,
                    Existing existing) {
  const RecordBuilder record(runs);
  RecordWriter writer(path, record.header, existing);
  writer.append(record.phases);
  writer.append(record.windows);
  for (std::size_t i = 0; i < record.windows.size(); ++i)
    append_iterations(writer, record.windows[i], *record.times[i]);
  writer.commit_phase();
  writer.finish();
}

}  // namespace crosstalk
