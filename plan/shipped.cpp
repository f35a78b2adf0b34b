#include "plan/shipped.hpp"

#include <array>

namespace crosstalk {

std::span<const ShippedScenario> shipped_scenarios() {
  static constexpr auto scenarios = std::to_array<ShippedScenario>({
#include "shipped_scenarios.inc"
  });
  return scenarios;
}

}  // namespace crosstalk
