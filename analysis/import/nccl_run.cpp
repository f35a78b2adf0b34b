#include <cmath>
#include <limits>

#include "analysis/import/collectives.hpp"
#include "analysis/import/log_readers.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

void note_faults(const NcclRun& run, ImportedLog& log) {
  if (!run.failure.empty())
    note_failure(log, run.origin, run.failure);
  else if (!run.is_finished)
    note_cut_short(log, run.origin);
  if (run.has_wrong_values) note_wrong_values(log, run.origin);
}

/// In GB/s. It is the printed algbw for all but hypercube, which leaves out a rank's own share.
double best_size_rate(const std::vector<LoggedTime>& times) {
  double best = std::numeric_limits<double>::min();
  for (const LoggedTime& time : times)
    best = std::max(best, static_cast<double>(time.size.value_or(0)) / time.microseconds / 1e3);
  return best;
}

void note_one_rank(ImportedLog& log, const std::string& origin) {
  Finding& note = add_to_warning(log, codes::one_host, origin);
  note.summary = fmt::format("{} had one rank, starting at {}, so no fabric was measured.",
                             counted(std::ssize(note.subjects), "run"), note.subjects.front().name);
  note.advice = "Build nccl-tests with MPI=1, and launch it with that MPI.";
}

}  // namespace

void NcclRun::add_bandwidths(double algbw, double busbw) {
  if (algbw <= best_algbw) return;
  best_algbw = algbw;
  best_busbw = busbw;
}

void add_nccl_run(NcclRun run, const ImportHints& hints, ImportedLog& log) {
  note_faults(run, log);
  if (run.times.empty()) return;
  if (run.hosts.empty()) run.hosts.resize(hints.ranks.value_or(0));
  if (run.hosts.empty())
    throw InputError("{}: the log does not list its ranks; pass --ranks N", run.origin);
  const auto ranks = static_cast<int>(run.hosts.size());
  check_ranks_hint(hints, ranks, run.origin);
  if (ranks == 1) note_one_rank(log, run.origin);
  // With one rank, all collectives are a copy.
  if (ranks == 1 && run.program.empty() && hints.pattern.empty()) run.program = "collective";

  // The two bandwidths are printed to two decimals, or to fewer from 1,000 up.
  const bool has_ratio = run.best_algbw > 0;
  const double ratio = has_ratio ? run.best_busbw / run.best_algbw : 0;
  const double tolerance = has_ratio ? 0.002 + 0.016 / run.best_algbw : HUGE_VAL;
  const std::string fitting = collectives_with_factor(ratio, tolerance, ranks);
  const std::string clue = fitting.empty() ? "" : "; its bandwidths fit " + fitting;
  if (run.program.empty() && hints.pattern.empty())
    throw InputError("{}: the log does not name its collective{}. Name it with --pattern",
                     run.origin, clue);
  const LoggedCollective* given = hints.pattern.empty() ? nullptr : located("--pattern", [&] {
    return &collective_named(hints.pattern);
  });
  const LoggedCollective* collective = run.program.empty() ? given : find_collective(run.program);
  if (given != nullptr && given != collective)
    throw InputError("{}: the log is of {}, not {}; leave out --pattern", run.origin, run.program,
                     given->name);

  LoggedRun logged{.pattern = "nccl:" + (collective != nullptr
                                             ? std::string(collective->name)
                                             : run.program.substr(0, run.program.find("_perf"))),
                   .hosts = std::move(run.hosts),
                   .times = std::move(run.times)};
  if (collective != nullptr && std::abs(collective->bus_factor(ranks) - ratio) <= tolerance)
    logged.bus_factor = collective->bus_factor(ranks);
  else if (run.program.empty())
    throw InputError("{}: the log cannot be of {} on {} ranks{}", run.origin, hints.pattern, ranks,
                     clue);
  else if (has_ratio)
    logged.bus_factor = run.best_busbw / best_size_rate(logged.times);
  log.runs.push_back(std::move(logged));
}

}  // namespace crosstalk
