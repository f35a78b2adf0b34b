#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "analysis/simulation/manifest.hpp"
#include "analysis/simulation/simulator.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// One job's `alone` or `together` phases in one arm.
struct PhaseName {
  std::string arm;
  std::string job;
  bool together = false;

  auto operator<=>(const PhaseName&) const = default;
};

struct PredictedTrial {
  std::vector<std::int64_t> sorted_ns;  ///< empty where only a mean is known
  std::optional<double> mean_s;
  double margin_s = 0;  ///< either side of that, where it comes from a total
  std::vector<double> flow_times_s;
  std::optional<double> pauses;  ///< in an iteration
};

struct PredictedPhase {
  std::map<int, PredictedTrial> trials;
  std::string work;  ///< empty where it is not stated
  std::string unscored_because;
};

struct Prediction {
  std::map<PhaseName, PredictedPhase> phases;
  Manifest manifest;  ///< for a CSV, only the simulator's name
  std::vector<Finding> findings;
};

/// An export's folder after its `run.sh`.
Prediction read_prediction(const Simulator& simulator, const std::filesystem::path& folder);

/// A table with a header, as docs/simulators.md has it. An arm or job that it leaves out is empty.
Prediction parse_prediction(std::string_view text, const std::string& file);

// A what-if, with no measurement to score it by.
std::string prediction_text(const Prediction& prediction);
std::string prediction_json(const Prediction& prediction);

}  // namespace crosstalk
