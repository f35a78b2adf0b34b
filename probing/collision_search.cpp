#include "probing/collision_search.hpp"

#include <algorithm>

namespace crosstalk {
namespace {

constexpr double nearly_full = 0.87;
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
    paces.push_back(std::clamp(rates[i] / pairs[i].share, 1e-3, 1.0));
    if (pairs[i].policy == Paths::collide) slowest = std::min(slowest, paces.back());
  }
  Attempt outcome{std::move(entropy_indices)};
  double steered = 0;
  for (int i = 0; i < std::ssize(pairs); ++i) {
    if (!is_steered(pairs[i].policy)) continue;
    const bool collides = pairs[i].policy == Paths::collide;
    ++steered;
    outcome.score += collides ? 1 / paces[i] : paces[i];
    if (collides ? paces[i] > slowest / nearly_full : paces[i] < nearly_full)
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
  for (const int i : moving)
    entropy_indices[{pairs[i].source, pairs[i].destination,
                     static_cast<int>(seed.with("flow").with(i).below(pairs[i].flows))}] =
        round * 128 + static_cast<int>(seed.with("draw").with(i).below(128));
  return entropy_indices;
}

}  // namespace

SearchResult search_by_measurement(
    const std::vector<SearchedPair>& pairs, Seed seed,
    const std::function<std::vector<double>(const EntropyIndices&)>& measure) {
  constexpr int most_rounds = 300;
  const bool collides = std::ranges::count(pairs, Paths::collide, &SearchedPair::policy) > 0;
  const int rounds_without_gain = collides ? 40 : 100;
  const auto outcome_of = [&](const EntropyIndices& entropy_indices) {
    return judge(pairs, entropy_indices, measure(entropy_indices));
  };
  SearchResult result{.rounds = 1};
  Attempt current = outcome_of({});
  Attempt best = current;
  for (int last_gain = 0; (collides || !best.misplaced.empty()) &&
                          result.rounds < std::min(last_gain + rounds_without_gain, most_rounds);
       ++result.rounds) {
    const Attempt next =
        outcome_of(with_new_entropy(pairs, current, result.rounds, seed.with(result.rounds)));
    result.saw_a_difference |= std::abs(next.score - current.score) > rate_noise * current.score;
    if (next.score > best.score * (1 + rate_noise)) last_gain = result.rounds;
    if (next.score > best.score || (!collides && next.misplaced.empty())) best = next;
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
