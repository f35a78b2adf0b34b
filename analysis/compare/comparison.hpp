#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/link_history.hpp"
#include "analysis/fabric/cost.hpp"
#include "analysis/stats/summary.hpp"

namespace crosstalk {

struct ComparedRun {
  std::string name;
  const Summary* summary = nullptr;
  std::optional<PartCounts> parts;  ///< of its fabric
  std::optional<PartsTotal> cost;
};

/// One job's `alone` or `together` phases in one arm of the first run, and in each other run.
struct ComparedJob {
  struct Entry {
    const PhaseSummary* phases = nullptr;  ///< null where the run has no times for this work
    std::optional<Estimate> change;        ///< its mean over the first run's, less one
    bool is_host_limited = false;          ///< so it has no change, which would be the hosts'
  };

  std::string arm;
  std::string job;
  std::string kind;
  std::string label;           ///< only as much of those as tells it from the others
  std::vector<Entry> entries;  ///< by run
};

/// A setting or a fact that is not the same in all runs.
struct Difference {
  std::string name;
  std::vector<std::string> values;  ///< by run
};

struct Comparison {
  std::vector<ComparedRun> runs;
  std::vector<ComparedJob> jobs;
  std::vector<Difference> differences;
  std::vector<Finding> findings;
  std::optional<LinkHistory> history;  ///< where all are acceptances
};

/// The first of `runs` is the baseline. With `max_regression`, a job that is slower by more, or
/// that cannot be shown not to be, is an error finding.
Comparison compare_runs(std::vector<ComparedRun> runs, const PartValues& prices,
                        std::optional<double> max_regression);

std::vector<Difference> find_differences(const std::vector<ComparedRun>& runs);

std::string comparison_text(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);
std::string comparison_html(const Comparison& comparison);

}  // namespace crosstalk
