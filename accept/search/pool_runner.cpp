#include "accept/search/pool_runner.hpp"

#include "core/error.hpp"

namespace crosstalk {
namespace {

constexpr const char* retests = "some suspects a second time";

/// A single resend may be a timer's doing.
double loss_of(std::int64_t resends, double bytes) {
  constexpr double packet = 4096;
  const auto count = static_cast<double>(resends);
  return resends < 2 ? 0 : count / (count + bytes / packet);
}

}  // namespace

Localiser PoolRunner::localiser() {
  return {pool_.tests, pool_.groups,
          [this](const std::vector<int>& tests, bool is_retest) { return run(tests, is_retest); }};
}

std::optional<std::vector<TestOutcome>> PoolRunner::run(const std::vector<int>& tests,
                                                        bool is_retest) {
  if (!input_.has_time_for(is_retest ? retests : names_.subject, result_)) return std::nullopt;
  std::vector<RankPair> pairs;
  EntropyIndices entropy_indices;
  for (const int test : tests)
    for (const Leg& leg : pool_.legs[test]) {
      pairs.push_back(leg.pair);
      entropy_indices[{leg.pair.source, leg.pair.destination, 0}] = leg.entropy_index;
      entropy_indices.try_emplace({leg.pair.destination, leg.pair.source, 0}, leg.entropy_index);
    }
  const StreamTiming timing =
      input_.context.settings.is_quick ? quick_test_timing : link_test_timing;
  const StreamRound round = input_.prober.fabric().watch_streams(pairs, entropy_indices, timing);

  std::size_t index = 0;
  std::vector<TestOutcome> outcomes;
  for (const int test : tests) {
    double reached = 0;
    std::int64_t resends = 0;
    TestOutcome& outcome = outcomes.emplace_back();
    for (const Leg& leg : pool_.legs[test]) {
      const Reading<Rate>& reading = round.rates[index];
      const StreamSigns& signs = round.signs[index++];
      PairRow& row =
          result_.pairs.emplace_back(PairRow{result_.rounds, leg.pair.source, leg.pair.destination,
                                             is_retest ? names_.retest : names_.test});
      if (leg.line_rate) row.line_rate_bps = leg.line_rate->bits_per_second;
      if (leg.is_known) row.links = links_.text_of(leg.path);
      if (reading.value)
        reached += *(row.rate_bps = reading.value->bits_per_second);
      else
        row.error = errors_[test] = reading.error;
      row.resends = signs.resends;
      resends += signs.resends.value_or(0);
      outcome.cpu_wait = std::max(outcome.cpu_wait, signs.cpu_wait);
    }
    outcome.share = reached / pool_.line_rate_bps(test);
    outcome.loss = loss_of(resends, reached / 8 * seconds(timing.warmup + timing.window));
  }
  ++result_.rounds;
  return outcomes;
}

std::string PoolRunner::describe(const Localiser::Fault& fault, double usual_share,
                                 std::string_view peers) const {
  if (fault.share == 0 && errors_.contains(fault.best_test))
    return "no stream gets through: " + errors_.at(fault.best_test);
  const double line_rate = pool_.line_rate_bps(fault.best_test);
  return fmt::format("{}, {:.0f}% of comparable {} ({})", format_rate({fault.share * line_rate}),
                     100 * fault.share / usual_share, peers,
                     format_rate({usual_share * line_rate}));
}

void PoolRunner::require_settled(const Localiser& localiser) const {
  if (localiser.is_settled() || !input_.has_time_for(retests, result_)) return;
  result_.findings.push_back(
      {codes::fabric_wide,
       Severity::error,
       {},
       "Too many paths were slow to retest each of them.",
       "Look for a common cause, such as a switch, a setting or other traffic."});
}

}  // namespace crosstalk
