#pragma once

#include "analysis/simulation/manifest.hpp"
#include "analysis/simulation/simulator.hpp"

namespace crosstalk {

struct ExportRequest {
  const Simulator* simulator = nullptr;
  std::filesystem::path folder;  ///< new or empty
  int iterations = 8;
  std::optional<int> trials;  ///< only the first so many
  std::optional<Calibration> calibration;
  std::vector<std::string> supplied;
};

/// Writes a folder for each phase, and `run.sh`. On a refusal it leaves nothing.
Manifest export_experiment(const Experiment& experiment, const ExportRequest& request);

/// The settings with their origins, and what the format could not express.
std::string export_text(const Manifest& manifest);

}  // namespace crosstalk
