#pragma once

#include <span>

#include "plan/plan.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

/// The bytes that must pass NICs one after another in an iteration: the busiest NIC's, in each of
/// the pattern's turns. At the link rate they give its shortest time on any fabric. `locations` are
/// the launch's.
double critical_path_bytes(const Job& job, std::span<const Location> locations);

/// The step of a job that has a graph, if each call had its NICs to itself at `rate`.
double shortest_step_s(const Job& job, std::span<const Location> locations, Rate rate);

}  // namespace crosstalk
