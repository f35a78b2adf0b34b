#pragma once

#include <string_view>

#include "plan/draft.hpp"

namespace crosstalk {

/// Reads a scenario's TOML, keeping its keys in file order.
Draft parse_scenario(std::string_view text, std::string_view file);

}  // namespace crosstalk
