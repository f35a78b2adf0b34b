#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace crosstalk {

inline constexpr const char* program_summary =
    "Measures what jobs do to each other on a shared network fabric.";

std::string man_page(const std::vector<Subcommand>& commands);
std::string bash_completion(const std::vector<Subcommand>& commands);

}  // namespace crosstalk
