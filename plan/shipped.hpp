#pragma once

#include <span>
#include <string_view>

namespace crosstalk {

struct ShippedScenario {
  std::string_view name;
  std::string_view text;
};

std::span<const ShippedScenario> shipped_scenarios();

}  // namespace crosstalk
