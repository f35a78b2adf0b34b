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
  bool knows_mtu = false;
  bool saw_pauses = false;
  bool saw_marks = false;
  // By arm and trial:
  std::map<std::pair<int, int>, std::map<FlowKey, std::string>> paths;   ///< as in /paths/links
  std::map<std::pair<int, int>, std::map<int, Duration>> start_offsets;  ///< of each job, together
};

/// The record's finished phases. `fabric`, unless it is empty, takes the place of the record's.
Experiment experiment_of(const RecordReader& record, const std::string& fabric);

}  // namespace crosstalk
