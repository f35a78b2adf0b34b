#include "probing/disjoint_search.hpp"

#include <algorithm>

#include "probing/path_matching.hpp"

namespace crosstalk {
namespace {

constexpr int repeats_of_best = 3;
constexpr int searching_rounds = 1000;
constexpr int draws_before_doubt = 40;  ///< a longer search first checks that it is of any use

struct PairPaces {
  EntropyIndices entropy_indices;
  std::vector<double> paces;  ///< 1 for a pair that is not steered
  double slowest = 1;
  /// The pace that each slowed pair lacks, squared, in all. That weighs the slowest most, and yet
  /// one erratic link cannot outweigh many collisions.
  double shortfall = 0;

  /// How many pairs are much slower than they were in `other`.
  [[nodiscard]] int losses_from(const PairPaces& other) const {
    constexpr double much_slower = 0.72;
    int count = 0;
    for (std::size_t i = 0; i < paces.size(); ++i)
      if (paces[i] < much_slower * other.paces[i]) ++count;
    return count;
  }
};

class DisjointSearch {
 public:
  DisjointSearch(const std::vector<SearchedPair>& pairs, Seed seed, const MeasurePairs& measure)
      : pairs_(pairs), seed_(seed), measure_(measure), is_settled_(pairs.size()) {}

  SearchResult run() && {
    const PairPaces first = measure({});
    PairPaces now = first;
    PairPaces best = first;
    int changes = 0;
    int draws = 0;
    // Where entropy does not choose the path, a new connection changes as much as new entropy does.
    const auto best_repeats = [&] { return changes == 0 || repeats(best, changes / draws / 4); };
    bool is_repeatable = true;
    while (is_repeatable && rounds_ < searching_rounds && settle(now)) {
      now = measure(next_tries(now, best));
      changes += std::max(now.losses_from(first), first.losses_from(now));
      if (now.shortfall < best.shortfall) best = now;
      if (++draws == draws_before_doubt) is_repeatable = best_repeats();
    }
    SearchResult result{.saw_a_difference = changes > 0,
                        .is_repeatable = is_repeatable && best_repeats(),
                        .slowest_pace = best.slowest};
    for (std::size_t i = 0; i < pairs_.size(); ++i)
      if (best.paces[i] < nearly_full_pace) result.colliding_flows += pairs_[i].flows;
    result.rounds = rounds_;
    result.entropy_indices = std::move(best.entropy_indices);
    return result;
  }

 private:
  PairPaces measure(EntropyIndices entropy_indices) {
    ++rounds_;
    const std::vector<double> rates = measure_(entropy_indices);
    PairPaces round{std::move(entropy_indices)};
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const double pace =
          round.paces.emplace_back(is_steered(pairs_[i].policy) ? pace_of(pairs_[i], rates[i]) : 1);
      round.slowest = std::min(round.slowest, pace);
      if (pace < nearly_full_pace) round.shortfall += (1 - pace) * (1 - pace);
    }
    return round;
  }

  /// By the majority of the repeats.
  bool repeats(const PairPaces& best, int allowed_losses) {
    int held = 0;
    for (int failed = 0; 2 * std::max(held, failed) < repeats_of_best;)
      ++(measure(best.entropy_indices).losses_from(best) <= allowed_losses ? held : failed);
    return 2 * held > repeats_of_best;
  }

  /// The last pair may have one free path in a few hundred. How long the others took tells of that.
  [[nodiscard]] bool has_stalled() const {
    constexpr int most_tries = 1000;
    const int most_rounds = std::max(60, 3 * (rounds_ - rounds_in_vain_));
    constexpr int rounds_for_leftovers = 8;
    return tries_in_vain_ >= most_tries || rounds_in_vain_ >= most_rounds ||
           rounds_ >= searching_rounds - rounds_for_leftovers;
  }

  /// False once every pair has the wanted pace at once.
  bool settle(const PairPaces& now) {
    if (matching_) return now.slowest < wanted_pace_;
    if (has_stalled()) {
      wanted_pace_ = nearly_full_pace * std::min(best_missed_pace_, wanted_pace_);
      best_missed_pace_ = 0;
      tries_in_vain_ = rounds_in_vain_ = 0;
    }
    if (now.slowest >= wanted_pace_) return false;
    std::size_t settled = 0;
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      is_settled_[i] = is_settled_[i] || now.paces[i] >= wanted_pace_;
      if (is_settled_[i])
        ++settled;
      else
        best_missed_pace_ = std::max(best_missed_pace_, now.paces[i]);
    }
    tries_in_vain_ += static_cast<int>(pairs_.size() - settled);
    ++rounds_in_vain_;
    if (settled > most_settled_) tries_in_vain_ = rounds_in_vain_ = 0;
    most_settled_ = std::max(most_settled_, settled);
    return true;
  }

  /// Whether most pairs have settled, and yet so many are left that their tries seldom succeed.
  [[nodiscard]] bool is_worth_matching(const std::vector<int>& unsettled) const {
    constexpr std::size_t fewest = 16;
    constexpr std::size_t rounds_judged = 8;
    constexpr double most_left = 0.19;
    constexpr double least_kept = 0.4;  // over those rounds: a try succeeds about once in ten
    const auto left = static_cast<double>(unsettled.size());
    return unsettled.size() >= fewest && wanted_pace_ == nearly_full_pace &&
           left <= most_left * static_cast<double>(pairs_.size()) &&
           rounds_ <= PathMatching::last_start && unsettled_counts_.size() > rounds_judged &&
           left >= least_kept * unsettled_counts_.rbegin()[rounds_judged] &&
           std::ranges::all_of(unsettled, [&](int i) { return pairs_[i].flows == 1; });
  }

  EntropyIndices next_tries(const PairPaces& now, const PairPaces& best) {
    std::vector<int> unsettled;
    for (int i = 0; i < std::ssize(pairs_); ++i)
      if (!is_settled_[i]) unsettled.push_back(i);
    unsettled_counts_.push_back(static_cast<int>(unsettled.size()));
    if (!matching_ && is_worth_matching(unsettled)) matching_.emplace(pairs_, unsettled, seed_);
    if (!matching_) return with_new_tries(now);
    if (rounds_ < PathMatching::last_round)
      return matching_->next(now.entropy_indices, now.paces, rounds_);
    matching_.reset();
    is_settled_.assign(pairs_.size(), false);
    most_settled_ = 0;
    return best.entropy_indices;
  }

  EntropyIndices with_new_tries(const PairPaces& now) {
    constexpr std::size_t most_trading = 4;
    std::vector<int> moving;
    std::vector<int> disturbed;
    for (int i = 0; i < std::ssize(pairs_); ++i)
      if (now.paces[i] < wanted_pace_) (is_settled_[i] ? disturbed : moving).push_back(i);
    // The last few may have no path that is free at both ends. Then those that they met move in
    // their place, which frees other paths.
    if (moving.empty() || (moving.size() <= most_trading && rounds_in_vain_ > 1 &&
                           !disturbed.empty() && disturbed.size() <= moving.size()))
      moving = disturbed;
    EntropyIndices entropy_indices = now.entropy_indices;
    for (const int i : moving) {
      is_settled_[i] = false;
      draw_new_entropy(entropy_indices, pairs_[i], rounds_, seed_.with(rounds_).with(i));
    }
    return entropy_indices;
  }

  const std::vector<SearchedPair>& pairs_;
  Seed seed_;
  const MeasurePairs& measure_;
  std::vector<bool> is_settled_;
  std::vector<int> unsettled_counts_;  ///< by round
  std::optional<PathMatching> matching_;
  int rounds_ = 0;
  double wanted_pace_ = nearly_full_pace;
  double best_missed_pace_ = 0;  ///< of the tries at that pace
  std::size_t most_settled_ = 0;
  // Since that last grew:
  int tries_in_vain_ = 0;
  int rounds_in_vain_ = 0;
};

}  // namespace

SearchResult search_for_disjoint_paths(const std::vector<SearchedPair>& pairs, Seed seed,
                                       const MeasurePairs& measure) {
  return DisjointSearch(pairs, seed, measure).run();
}

}  // namespace crosstalk
