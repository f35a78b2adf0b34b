#pragma once

#include <map>
#include <span>

#include "probing/search_round.hpp"

namespace crosstalk {

/// Places the last pairs under full uplinks, where few tries find a free path.
///
/// Were each to keep the first that it found, the very last would look alone for the only one left.
/// So they all go on trying, and note which entropy gave them a free path. Then they share those
/// paths out: a pair that is met moves on to the one of its own that it has tried least.
class PathMatching {
 public:
  /// `moving` are indices into `pairs`, of pairs with one flow each.
  PathMatching(const std::vector<SearchedPair>& pairs, const std::vector<int>& moving, Seed seed);

  /// From the entropy and paces of `round`.
  EntropyIndices next(EntropyIndices entropy_indices, std::span<const double> paces, int round);

  /// Rounds of the whole search, set by simulation of 32 flows on 32 uplinks.
  static constexpr int last_start = 60;
  static constexpr int last_collecting = 150;
  static constexpr int last_round = 194;

 private:
  struct Mover {
    int pair = 0;
    std::map<int, int> uses;  ///< by each entropy index that has been free
    bool has_just_moved = false;
  };

  /// Nothing where new entropy is the better chance.
  static std::optional<int> least_used(const Mover& mover, int present, Seed seed);

  const std::vector<SearchedPair>& pairs_;
  std::vector<Mover> movers_;
  Seed seed_;
};

}  // namespace crosstalk
