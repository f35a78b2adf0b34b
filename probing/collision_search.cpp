#include "probing/collision_search.hpp"

#include <algorithm>

namespace crosstalk {
namespace {

constexpr double rate_noise = 0.05;

struct Attempt {
  EntropyIndices entropy_indices;
  double score = 0;
  std::vector<int> misplaced;  ///< pairs
};

Attempt judge(const std::vector<SearchedPair>& pairs, EntropyIndices entropy_indices,
              const std::vector<double>& rates) {
  std::vector<double> paces;
  double slowest = 1;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    paces.push_back(pace_of(pairs[i], rates[i]));
    if (pairs[i].policy == Paths::collide) slowest = std::min(slowest, paces.back());
  }
  Attempt outcome{std::move(entropy_indices)};
  double steered = 0;
  for (int i = 0; i < std::ssize(pairs); ++i) {
    if (!is_steered(pairs[i].policy)) continue;
    const bool collides = pairs[i].policy == Paths::collide;
    ++steered;
    outcome.score += collides ? 1 / paces[i] : paces[i];
    if (collides ? paces[i] > slowest / nearly_full_pace : paces[i] < nearly_full_pace)
      outcome.misplaced.push_back(i);
  }
  outcome.score /= steered;
  return outcome;
}

/// Pairs that slow each other must not all move, or they would meet again as often.
EntropyIndices with_new_entropy(const std::vector<SearchedPair>& pairs, const Attempt& from,
                                int round, Seed seed) {
  constexpr double moving_share = 0.4;
  std::vector<int> moving = from.misplaced;
  for (int i = 0; from.misplaced.empty() && i < std::ssize(pairs); ++i)
    if (pairs[i].policy == Paths::collide) moving.push_back(i);
  shuffle(moving, seed);
  moving.resize(std::max<std::size_t>(
      static_cast<std::size_t>(moving_share * static_cast<double>(moving.size()) + seed.fraction()),
      1));
  EntropyIndices entropy_indices = from.entropy_indices;
  for (const int i : moving) draw_new_entropy(entropy_indices, pairs[i], round, seed.with(i));
  return entropy_indices;
}

}  // namespace

SearchResult search_for_collisions(const std::vector<SearchedPair>& pairs, Seed seed,
                                   const MeasurePairs& measure) {
  constexpr int most_rounds = 300;
  constexpr int rounds_without_gain = 40;
  const auto outcome_of = [&](const EntropyIndices& entropy_indices) {
    return judge(pairs, entropy_indices, measure(entropy_indices));
  };
  SearchResult result{.rounds = 1};
  Attempt current = outcome_of({});
  Attempt best = current;
  for (int last_gain = 0; result.rounds < std::min(last_gain + rounds_without_gain, most_rounds);
       ++result.rounds) {
    const Attempt next =
        outcome_of(with_new_entropy(pairs, current, result.rounds, seed.with(result.rounds)));
    result.saw_a_difference |= std::abs(next.score - current.score) > rate_noise * current.score;
    if (next.score > best.score * (1 + rate_noise)) last_gain = result.rounds;
    if (next.score > best.score) best = next;
    if (next.score > best.score * (1 - rate_noise)) current = next;
  }
  result.is_repeatable = !result.saw_a_difference;
  for (int tries = 0; tries < 2 && !result.is_repeatable; ++tries)
    result.is_repeatable =
        outcome_of(best.entropy_indices).score > best.score * (1 - 2 * rate_noise);
  result.entropy_indices = std::move(best.entropy_indices);
  return result;
}

}  // namespace crosstalk
