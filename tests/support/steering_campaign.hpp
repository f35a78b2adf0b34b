#pragma once

#include "probing/trial_routing.hpp"
#include "support/simulated_fabric.hpp"

namespace crosstalk {

/// One trial of `disjoint-paths` under silent switches, beside where its flows really went.
struct SteeringScore {
  TrialRouting routing;
  int rounds = 0;
  int colliding_by_hash = 0;
  int colliding = 0;
  int colliding_by_round_200 = 0;  ///< in the best of the last 20 up to it
};

SteeringScore steer_by_measurement(const std::string& fabric, SimulationOptions options);

}  // namespace crosstalk
