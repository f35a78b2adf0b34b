#pragma once

#include "probing/search_round.hpp"

namespace crosstalk {

/// For an arm in which some pairs are to collide. It gives new entropy to those that are not as
/// their policy wants, until nothing improves.
SearchResult search_for_collisions(const std::vector<SearchedPair>& pairs, Seed seed,
                                   const MeasurePairs& measure);

}  // namespace crosstalk
