#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "analysis/simulation/case_key.hpp"

namespace crosstalk {

/// What a simulator said of one job in one case. Times are in seconds.
struct JobOutput {
  std::vector<double> iteration_ends;  ///< or else only
  double total = 0;
  std::vector<double> flow_times;
  std::optional<double> pauses;  ///< that its NICs received, in all
};

/// In the simulator's unit.
struct FlowTimes {
  std::vector<double> starts;
  std::vector<double> ends;
};
using FlowsByPair = std::map<std::pair<int, int>, FlowTimes>;

/// The text of a file that `run.sh` should have made.
std::string read_output(const std::filesystem::path& file);

/// Each job's latest rank, for a simulator that gives only when each rank ended.
std::vector<JobOutput> totals_of(const std::map<std::int64_t, double>& rank_ends,
                                 const CaseKey& key, const std::filesystem::path& file);

/// Each iteration's latest flow, for a simulator in which those of a pair follow each other.
std::vector<JobOutput> iterations_of(const FlowsByPair& reported, const CaseKey& key,
                                     const std::filesystem::path& file);

}  // namespace crosstalk
