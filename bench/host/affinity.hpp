#pragma once

#include <vector>

#include "bench/host/inventory.hpp"

namespace crosstalk {

/// For each of a host's ranks, the nearest of `nics`: to its GPU where it has one, or else to its
/// cores. Every NIC gets a rank before any gets a second.
std::vector<int> nearest_nics(const HostInventory& inventory,
                              const std::vector<RankAffinity>& ranks, const std::vector<Nic>& nics);

}  // namespace crosstalk
