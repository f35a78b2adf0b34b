#pragma once

#include "probing/search_round.hpp"

namespace crosstalk {

/// Makes the slowest of the steered pairs as fast as it can.
///
/// A pair that has reached the wanted pace keeps its entropy, even while others' tries slow it, and
/// all the rest try new entropy in each round. So the settled pairs never slow each other, and
/// every leaf is searched at once. Where the links have no room for all, the wanted pace falls in
/// steps.
SearchResult search_for_disjoint_paths(const std::vector<SearchedPair>& pairs, Seed seed,
                                       const MeasurePairs& measure);

}  // namespace crosstalk
