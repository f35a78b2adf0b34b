#include "accept/search/pool_runner.hpp"

#include "core/error.hpp"

namespace crosstalk {
namespace {

constexpr const char* retests = "some suspects a second time";

}  // namespace

Localiser PoolRunner::localiser() {
  return {
      pool_.tests, pool_.groups,
      [this](const std::vector<int>& tests, bool is_retest) -> std::optional<std::vector<double>> {
        if (!input_.has_time_for(is_retest ? retests : names_.subject, result_))
          return std::nullopt;
        return run(tests, is_retest ? names_.retest : names_.test);
      }};
}

std::vector<double> PoolRunner::run(const std::vector<int>& tests, const char* name) {
  std::vector<RankPair> pairs;
  EntropyIndices entropy_indices;
  for (const int test : tests)
    for (const Leg& leg : pool_.legs[test]) {
      pairs.push_back(leg.pair);
      entropy_indices[{leg.pair.source, leg.pair.destination, 0}] = leg.entropy_index;
      entropy_indices.try_emplace({leg.pair.destination, leg.pair.source, 0}, leg.entropy_index);
    }
  const std::vector<Reading<Rate>> readings =
      input_.prober.fabric().stream(pairs, entropy_indices, link_test_timing);

  auto reading = readings.begin();
  std::vector<double> shares;
  for (const int test : tests) {
    double reached = 0;
    for (const Leg& leg : pool_.legs[test]) {
      PairRow& row = result_.pairs.emplace_back(
          PairRow{result_.rounds, leg.pair.source, leg.pair.destination, name});
      if (leg.line_rate) row.line_rate_bps = leg.line_rate->bits_per_second;
      if (leg.is_known) row.links = links_.text_of(leg.path);
      if (reading->value)
        reached += *(row.rate_bps = reading->value->bits_per_second);
      else
        row.error = errors_[test] = reading->error;
      ++reading;
    }
    shares.push_back(reached / pool_.line_rate_bps(test));
  }
  ++result_.rounds;
  return shares;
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
