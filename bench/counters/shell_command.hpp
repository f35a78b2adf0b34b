#pragma once

#include <string>

#include "core/units.hpp"

namespace crosstalk {

/// The text that a user's command prints, run by /bin/sh. One that fails, floods or outlasts
/// `time_limit` is an InputError, and is ended with all that it started.
std::string output_of_command(const std::string& command, Duration time_limit);

}  // namespace crosstalk
