#include "watch/traffic_history.hpp"

#include <algorithm>

#include "analysis/stats/statistics.hpp"
#include "watch/alert_board.hpp"

namespace crosstalk {

double TrafficHistory::usual_bps() const {
  std::vector<double> rates(spans_.size());
  std::ranges::transform(spans_, rates.begin(), &Span::bps);
  return rates.empty() ? 0 : lower_median(std::move(rates));
}

void TrafficHistory::remember(Span span) {
  constexpr std::size_t remembered_spans = 180;
  spans_.push_back(span);
  if (spans_.size() > remembered_spans) spans_.pop_front();
}

TrafficHistory::State TrafficHistory::take(double bps, double least_bps) {
  constexpr int longest_lull = 30;
  constexpr double low = 0.6;
  constexpr double silent = 0.01;
  const double usual = usual_bps();
  if (std::ssize(spans_) < persistent_spans || bps >= low * usual) {
    if (bps >= least_bps) remember({bps, lull_});
    lull_ = silence_ = 0;
    return State::usual;
  }
  lull_ = std::min(lull_ + 1, longest_lull);
  // In time a lower rate is the usual one, or a burst at the start would hide every later drop.
  if (lull_ == longest_lull && bps >= std::max(least_bps, silent * usual)) remember({bps});
  silence_ = bps < silent * usual ? std::min(silence_ + 1, longest_lull) : 0;
  const int known_lull = std::ranges::max(spans_, {}, &Span::lull_before).lull_before;
  if (lull_ < std::clamp(2 * known_lull, persistent_spans, longest_lull)) return State::usual;
  if (silence_ >= persistent_spans) return State::stopped;
  // The span in which a job stops is low, and those after it are silent.
  return silence_ == 0 ? State::dropped : State::usual;
}

}  // namespace crosstalk
