#pragma once

#include <string>

#include "core/checkup.hpp"

namespace crosstalk {

/// Each fact once for all the hosts or NICs that agree on it, and then the findings.
std::string checkup_text(const Checkup& checkup);
std::string checkup_json(const Checkup& checkup);

}  // namespace crosstalk
