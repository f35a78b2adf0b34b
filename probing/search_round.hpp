#pragma once

#include <functional>
#include <vector>

#include "probing/flow_entropy.hpp"

// What the searches by measurement share.
namespace crosstalk {

/// Two ranks' flows, for a search that can see only how fast they go together.
struct SearchedPair {
  int source = 0;
  int destination = 0;
  int flows = 1;
  Paths policy = Paths::hash;
  double share = 1;  ///< of a NIC's rate that its ends leave it
};

/// Loads all pairs together, and gives each one's rate over that of a pair alone.
using MeasurePairs = std::function<std::vector<double>(const EntropyIndices&)>;

struct SearchResult {
  EntropyIndices entropy_indices;
  int rounds = 0;  ///< with those that repeated the best
  bool saw_a_difference = false;
  bool is_repeatable = true;  ///< those gave as good a result when connected anew
  int colliding_flows = 0;    ///< those that were to be apart, and are still slow
  double slowest_pace = 1;    ///< of those that were to be apart
};

/// A pair with this much of its share is alone on its links.
inline constexpr double nearly_full_pace = 0.87;

inline double pace_of(const SearchedPair& pair, double rate) {
  return std::clamp(rate / pair.share, 1e-3, 1.0);
}

/// Gives one of the pair's flows an index that it has had in no earlier round.
inline void draw_new_entropy(EntropyIndices& entropy_indices, const SearchedPair& pair, int round,
                             Seed seed) {
  entropy_indices[{pair.source, pair.destination,
                   static_cast<int>(seed.with("flow").below(pair.flows))}] =
      round * 128 + static_cast<int>(seed.with("draw").below(128));
}

}  // namespace crosstalk
