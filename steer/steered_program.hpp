#pragma once

#include <string>
#include <vector>

#include "core/process.hpp"
#include "steer/host_table.hpp"

namespace crosstalk {

struct SteeredRun {
  int status = 0;  ///< the program's, as a shell would give it
  SteeringTally tally;
};

/// Runs `program` to its end, with the steering library in it and in all its children.
SteeredRun run_steered(const Command& program, const std::vector<SteeringEntry>& entries);

/// What was steered and what was not, in a sentence or two.
std::string describe_steering(const SteeringTally& tally);

}  // namespace crosstalk
