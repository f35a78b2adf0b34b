#include "probing/path_matching.hpp"

#include <utility>

namespace crosstalk {

PathMatching::PathMatching(const std::vector<SearchedPair>& pairs, const std::vector<int>& moving,
                           Seed seed)
    : pairs_(pairs), seed_(seed) {
  for (const int pair : moving) movers_.push_back({pair});
}

std::optional<int> PathMatching::least_used(const Mover& mover, int present, Seed seed) {
  std::optional<std::pair<double, int>> least;
  for (const auto& [index, uses] : mover.uses) {
    // Chance keeps two pairs from chasing each other.
    const std::pair candidate{uses + 2 * seed.with(index).fraction(), index};
    if (index != present && (!least || candidate < *least)) least = candidate;
  }
  if (least) return least->second;
  return mover.uses.empty() || seed.below(2) == 0 ? std::nullopt : std::optional(present);
}

EntropyIndices PathMatching::next(EntropyIndices entropy_indices, std::span<const double> paces,
                                  int round) {
  const bool collects = round < last_collecting;
  for (Mover& mover : movers_) {
    const SearchedPair& pair = pairs_[mover.pair];
    const Seed seed = seed_.with(round).with(mover.pair);
    int& index = entropy_indices[{pair.source, pair.destination, 0}];
    const bool is_free = paces[mover.pair] >= nearly_full_pace;
    if (is_free) mover.uses.try_emplace(index, collects ? 0 : 1);
    // Of two that meet, the newcomer stays.
    if (const bool is_new = std::exchange(mover.has_just_moved, false);
        !collects && (is_free || is_new))
      continue;
    mover.has_just_moved = !collects;
    if (const auto known = collects ? std::nullopt : least_used(mover, index, seed))
      ++mover.uses[index = *known];
    else
      draw_new_entropy(entropy_indices, pair, round, seed);
  }
  return entropy_indices;
}

}  // namespace crosstalk
