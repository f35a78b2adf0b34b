#pragma once

#include <span>
#include <vector>

#include "probing/rank_pair.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

/// Pairs of which no two share a rank.
using Pairing = std::vector<RankPair>;

// `ranks` are in the fabric's order, and `locations` has an entry for each of the launch's.

/// On each rail, partners at half the rail's length, a quarter of it, and so on down to neighbours;
/// then the first with the last, and so on inwards.
std::vector<Pairing> pairings_on_rails(std::span<const int> ranks,
                                       std::span<const Location> locations);
/// Each NIC with the next rail of a far host, and then with the next but one of a near host.
std::vector<Pairing> pairings_across_rails(std::span<const int> ranks,
                                           std::span<const Location> locations);
/// Every two ranks of different hosts, once.
std::vector<Pairing> all_pairings(std::span<const int> ranks, std::span<const Location> locations);

}  // namespace crosstalk
