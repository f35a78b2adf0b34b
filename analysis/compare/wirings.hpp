#pragma once

#include "analysis/fabric/cost.hpp"
#include "plan/forecast.hpp"
#include "plan/planner.hpp"

// One scenario planned on several fabrics. Every time here is predicted.
namespace crosstalk {

struct PlannedWiring {
  std::string description;
  std::string name;  ///< as short as tells it from the others
  Cluster cluster;
  Plan plan;
  Forecast hashed;  ///< with the jobs' own paths
  Forecast ideal;
  Forecast direct;  ///< ideal, and forwarding between rails only where it must
  PartCounts parts;
  std::optional<double> cost;
  std::optional<double> watts;
  int baseline = 0;  ///< the wiring that it is held against, which may be itself
};

struct WiringComparison {
  std::vector<PlannedWiring> wirings;
  std::vector<Finding> findings;
};

/// A generated rail-only fabric is held against the rail-optimized one of the same numbers, which
/// this puts before it if the list has none. A fat-tree would differ in its leaves as well.
std::vector<std::string> with_baselines(const std::vector<std::string>& descriptions);

/// Each wiring has its description and its cluster. Refuses jobs that would differ between them.
WiringComparison compare_wirings(std::vector<PlannedWiring> wirings, ScenarioRequest request,
                                 const PartValues& prices, const PartValues& watts);

/// The sentences that it opens with, the most important first.
std::vector<std::string> wirings_answer(const WiringComparison& comparison);
std::string wirings_text(const WiringComparison& comparison);
std::string wirings_json(const WiringComparison& comparison);
std::string wirings_html(const WiringComparison& comparison);

/// Together where the job has company, and otherwise alone. Nothing where the model has no time.
std::optional<double> step_s(const JobForecast& job);

}  // namespace crosstalk
