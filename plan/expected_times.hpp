#pragma once

#include "plan/forecast.hpp"

namespace crosstalk {

struct Terrain {
  const Fabric& fabric;
  LoadMapper& mapper;
  const std::vector<Location>& locations;
  const Conditions& conditions;
};

/// Nothing where the fabric gives no rate, or does not say how many cables the link stands for.
std::optional<Rate> rate_of(const Fabric& fabric, int direction);

/// Fills in each job's expected times from its link loads, or the reason that it has none.
void expect_times(ArmForecast& forecast, const Arm& arm, const Terrain& terrain);

}  // namespace crosstalk
