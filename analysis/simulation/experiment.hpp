#pragma once

#include <map>
#include <optional>
#include <string>

#include "analysis/stats/measurements.hpp"
#include "plan/flows.hpp"
#include "plan/forecast.hpp"

namespace crosstalk {

/// A plan on a fabric, with whatever a run of it has measured.
struct Experiment {
  Plan plan;
  Cluster cluster;  ///< it has a fabric
  Conditions conditions;
  std::optional<std::int64_t> run_id;
  bool is_emulated = false;
  bool knows_mtu = false;
  bool counts_pauses = false;
  bool saw_pauses = false;
  bool saw_marks = false;
  // By arm and trial:
  std::map<std::pair<int, int>, std::map<FlowKey, std::string>> paths;   ///< as in /paths/links
  std::map<std::pair<int, int>, std::map<int, Duration>> start_offsets;  ///< of each job, together
  /// By phase of the plan and job. It decides only how many iterations last as long as others'.
  std::map<std::pair<int, int>, double> mean_times_s;
  /// Where the jobs stand in for a library's collectives: the record's work for each arm's one job.
  std::vector<std::string> imported_work;
};

/// The record's finished phases. `fabric`, unless it is empty, takes the place of the record's.
Experiment experiment_of(const RecordReader& record, const std::string& fabric);

/// An imported record's collectives, each alone, as Crosstalk's own patterns would run them on
/// `cluster`, which has a rank on each NIC.
Experiment imported_experiment(const RecordHeader& header, Cluster cluster);

}  // namespace crosstalk
