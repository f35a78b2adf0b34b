#pragma once

#include <span>
#include <vector>

#include "patterns/demand.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

/// A rank for each position of a job, such that few bytes leave pods, then racks, then hosts.
/// It crosses none of pods, leaves and hosts with more bytes than `packed` does.
/// `free` lists ranks pod by pod, rack by rack and host by host, those of `packed` among them.
std::vector<int> place_by_min_cut(const Demand& demand, std::span<const Location> locations,
                                  const std::vector<int>& free, const std::vector<int>& packed);

}  // namespace crosstalk
