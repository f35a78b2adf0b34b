#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/import/import.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

bool lists_iterations(const ImportedLog& log) {
  return !log.runs.front().times.front().iteration_ns.empty();
}

void check_alike(const ImportedLog& first, const ImportedLog& log) {
  if (log.tool != first.tool)
    throw InputError("{} is a log of {} and {} one of {}; import them separately", first.file,
                     first.tool, log.file, log.tool);
  // nccl-tests' average is over its ranks, and its iterations are those of the slowest.
  if (lists_iterations(log) != lists_iterations(first))
    throw InputError(
        "only one of {} and {} has each iteration's time, so their means are not measured alike; "
        "run both with the same flags",
        first.file, log.file);
  if (!log.size_label.empty() && !first.size_label.empty() && log.size_label != first.size_label)
    throw InputError("{} has {} and {} has {}, so they are not runs of the same work", first.file,
                     first.size_label, log.file, log.size_label);
}

/// A scheduler gives each run other hosts, and it is still a run of the same job. True if `run`
/// had other hosts than the only earlier runs of its kind.
bool adopt_earlier_hosts(LoggedRun& run, const std::vector<LoggedRun>& earlier) {
  std::set<std::vector<std::string>> candidates;
  for (const LoggedRun& other : earlier)
    if (other.pattern == run.pattern && other.hosts.size() == run.hosts.size())
      candidates.insert(other.hosts);
  if (candidates.size() != 1 || candidates.contains(run.hosts)) return false;
  run.hosts = *candidates.begin();
  return true;
}

void add_log(ImportedLog& merged, ImportedLog log) {
  check_alike(merged, log);
  bool has_moved = false;
  for (LoggedRun& run : log.runs) has_moved |= adopt_earlier_hosts(run, merged.runs);
  if (has_moved)
    merged.notes.push_back(
        {codes::log_hosts_differ,
         Severity::warning,
         {Subject::other(log.file)},
         fmt::format("{} ran on other hosts than {}, or in another order, so placement may "
                     "account for a difference in their times.",
                     log.file, merged.file),
         "Run them all in one allocation. The record lists only the first run's hosts."});
  std::ranges::move(log.runs, std::back_inserter(merged.runs));
  std::ranges::move(log.notes, std::back_inserter(merged.notes));
  merged.remarks.merge(log.remarks);
  if (std::ranges::count(split(merged.version, ';'), log.version) == 0)
    merged.version += "; " + log.version;
}

/// Says which slowdowns, and which of their intervals, the runs cannot give.
void check_slowdowns(ImportedRuns& runs) {
  constexpr int least_for_interval = 3;
  using Work = std::tuple<std::string, std::vector<std::string>, std::optional<std::int64_t>,
                          std::string, bool>;
  struct Counts {
    int alone = 0;
    int together = 0;
  };
  std::map<Work, Counts> by_work;
  for (const LoggedRun& run : runs.log.runs)
    for (const LoggedTime& time : run.times) {
      Counts& counts = by_work[{run.pattern, run.hosts, time.size, time.variant, time.in_place}];
      ++(run.together ? counts.together : counts.alone);
    }
  std::size_t unmatched = 0;
  int fewest = least_for_interval;
  for (const auto& [work, counts] : by_work) {
    const int both = std::min(counts.alone, counts.together);
    if (both == 0)
      ++unmatched;
    else
      fewest = std::min(fewest, both);
  }
  if (unmatched == by_work.size())
    throw InputError(
        "{} has no times for the same work as {}; the collective, the number of ranks, the size "
        "and the type must agree",
        join(runs.files_together), join(runs.files_alone));
  if (unmatched > 0)
    runs.log.notes.push_back(
        {.code = codes::not_compared,
         .severity = Severity::warning,
         .summary = fmt::format(
             "{} of {} jobs and sizes ran only alone or only together, and have no slowdown.",
             unmatched, by_work.size())});
  if (fewest < least_for_interval)
    runs.log.notes.push_back(
        {.code = codes::few_trials,
         .summary = "A slowdown has no confidence interval without three runs alone and three "
                    "together: the iterations of one run do not show how runs vary.",
         .advice = "Repeat --alone and --together, with a file for each run.",
         .evidence = {{"trials", fewest}}});
}

}  // namespace

ImportedRuns merge_logs(std::vector<ImportedLog> alone, std::vector<ImportedLog> together) {
  ImportedRuns runs;
  for (ImportedLog& log : alone) {
    runs.files_alone.push_back(log.file);
    if (runs.files_alone.size() == 1)
      runs.log = std::move(log);
    else
      add_log(runs.log, std::move(log));
  }
  for (ImportedLog& log : together) {
    runs.files_together.push_back(log.file);
    for (LoggedRun& run : log.runs) run.together = true;
    add_log(runs.log, std::move(log));
  }
  if (!together.empty()) check_slowdowns(runs);
  return runs;
}

}  // namespace crosstalk
