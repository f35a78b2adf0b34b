#pragma once

#include "plan/forecast.hpp"

namespace crosstalk {

struct ModelInputs {
  const Fabric& fabric;
  LoadMapper& mapper;
  const std::vector<Location>& locations;
  const Conditions& conditions;
  const Cluster& cluster;
};

/// The share of a link's rate that is left for payload in full packets.
double payload_share(const Job& job, const Fabric& fabric, const Conditions& conditions);

/// Of one round of messages.
Duration step_latency(const Job& job, const Arm& arm, const Conditions& conditions);

/// Fills in each job's expected times from its link loads, or the reason that it has none.
void expect_times(ArmForecast& forecast, const Arm& arm, const ModelInputs& model_inputs);

}  // namespace crosstalk
