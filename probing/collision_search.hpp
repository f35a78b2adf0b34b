#pragma once

#include <functional>
#include <vector>

#include "probing/flow_entropy.hpp"

namespace crosstalk {

/// Two ranks' flows, for a search that can see only how fast they go together.
struct SearchedPair {
  int source = 0;
  int destination = 0;
  int flows = 1;
  Paths policy = Paths::hash;
  double share = 1;  ///< of a NIC's rate that its ends leave it
};

struct SearchResult {
  EntropyIndices entropy_indices;
  int rounds = 0;
  bool saw_a_difference = false;
  bool is_repeatable = true;  ///< those gave as good a result when connected anew
};

/// Loads all pairs together and gives new entropy to those that are not as their policy wants,
/// until none is left or nothing improves. `measure` gives each pair's rate over that of a pair
/// alone.
SearchResult search_by_measurement(
    const std::vector<SearchedPair>& pairs, Seed seed,
    const std::function<std::vector<double>(const EntropyIndices&)>& measure);

}  // namespace crosstalk
