#include "probing/steering_streams.hpp"

#include <algorithm>
#include <set>

#include "core/averages.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "probing/collision_search.hpp"
#include "probing/disjoint_search.hpp"

namespace crosstalk {
namespace {

class ProbeStreams {
 public:
  explicit ProbeStreams(Prober& prober) : prober_(prober) {}

  /// In bits a second. A stream that fails moves nothing, and the outcome's note gives its cause.
  std::vector<double> rates_of(const std::vector<RankPair>& pairs,
                               const EntropyIndices& entropy_indices) {
    using namespace std::chrono_literals;
    constexpr StreamTiming timing{.warmup = 60ms, .window = 100ms};
    std::vector<double> rates;
    for (const Reading<Rate>& reading : prober_.stream(pairs, entropy_indices, timing)) {
      rates.push_back(reading.value.value_or(Rate{}).bits_per_second);
      if (!reading.value && failed_++ == 0) first_failure_ = reading.error;
    }
    return rates;
  }

  [[nodiscard]] bool any_failed() const { return failed_ > 0; }

  [[nodiscard]] SteeringOutcome outcome(SteeringCheck check, std::string note) const {
    if (any_failed())
      note += fmt::format("; {} failed, the first with: {}", counted(failed_, "probe stream"),
                          first_failure_);
    return {check, std::move(note)};
  }

 private:
  Prober& prober_;
  int failed_ = 0;
  std::string first_failure_;
};

/// One stream stands for all the flows of a pair.
bool is_streamed(const Flow& flow, const Arm& arm) {
  return flow.key.flow == 0 && arm.jobs[flow.job].transport.paths != Paths::native;
}

std::vector<RankPair> streamed_pairs(const std::vector<Flow>& flows, const Arm& arm) {
  std::vector<RankPair> pairs;
  for (const Flow& flow : flows)
    if (is_streamed(flow, arm)) pairs.push_back({flow.key.source, flow.key.destination});
  return pairs;
}

/// One for each of `streamed_pairs`.
std::vector<SearchedPair> searched_pairs(const std::vector<Flow>& flows, const Arm& arm,
                                         const std::vector<TraceEnd>& ends) {
  std::map<std::pair<std::string, bool>, int> users;
  for (const RankPair& pair : streamed_pairs(flows, arm)) {
    ++users[{ends[pair.source].name, true}];
    ++users[{ends[pair.destination].name, false}];
  }
  std::vector<SearchedPair> searched;
  for (const Flow& flow : flows) {
    const TransportOptions& options = arm.jobs[flow.job].transport;
    if (options.paths == Paths::pinned)
      throw InputError(
          "job {} cannot be pinned: neither traceroute nor a forwarding table gives its paths; "
          "use paths=disjoint, which can search by measurement",
          arm.jobs[flow.job].name);
    if (!is_streamed(flow, arm)) continue;
    const auto [source, destination, number] = flow.key;
    searched.push_back(
        {source, destination, options.flows, options.paths,
         1.0 / std::max(users[{ends[source].name, true}], users[{ends[destination].name, false}])});
  }
  return searched;
}

SteeringOutcome outcome_of_search(const SearchResult& result, std::size_t flows,
                                  const ProbeStreams& streams) {
  const std::string rounds = counted(result.rounds, "round") + " of measurement";
  if (!result.saw_a_difference)
    return streams.outcome(SteeringCheck::unchecked,
                           "no source port or flow label changed any flow's rate, in " + rounds);
  if (!result.is_repeatable)
    return streams.outcome(SteeringCheck::failed,
                           "the source ports or flow labels found in " + rounds +
                               " did not give the same paths on new connections");
  if (result.colliding_flows == 0)
    return streams.outcome(SteeringCheck::held, "the paths were found in " + rounds);
  return streams.outcome(
      SteeringCheck::held,
      fmt::format("after {}, {} of {} flows are still slowed, and the slowest has "
                  "{:.0f}% of its rate",
                  rounds, result.colliding_flows, flows, 100 * result.slowest_pace));
}

}  // namespace

EntropyIndices with_directions_tied(EntropyIndices entropy_indices, const PathTerms& terms) {
  for (const auto& [key, entropy_index] :
       terms.ties_directions ? EntropyIndices(entropy_indices) : EntropyIndices{})
    entropy_indices[{key.destination, key.source, key.flow}] = entropy_indices[key];
  return entropy_indices;
}

SteeringOutcome check_by_streams(std::vector<Flow> flows, const PathTerms& terms, Prober& prober,
                                 const EntropyOfChoice& entropy_of) {
  constexpr double least_contrast = 1.25;
  // Flows within a rack would take up whatever the others leave, and hide the difference.
  std::erase_if(flows, std::not_fn(&Flow::has_choice));
  const auto apart = FlowOptions(flows, terms, Paths::disjoint).choose(prober.entropy());
  const auto together = FlowOptions(flows, terms, Paths::collide).choose(prober.entropy());
  const double expected = apart.pace / together.pace;
  if (expected < least_contrast)
    return {SteeringCheck::unchecked, "no choice of paths would slow these flows enough to tell"};
  ProbeStreams streams(prober);
  const auto rates_under = [&](const FlowOptions::Choice& choice) {
    return streams.rates_of(streamed_pairs(flows, terms.arm), entropy_of(flows, choice.paths));
  };
  const std::vector<double> rates_apart = rates_under(apart);
  // Crowding can starve a stream, but so can a dead link, so one that moved nothing never counts
  // towards the contrast.
  std::vector<double> rates_together = rates_under(together);
  std::erase(rates_together, 0);
  const double measured =
      rates_together.empty() ? 0 : mean_of(rates_apart) / mean_of(rates_together);
  const bool held = measured >= std::min(1 + (expected - 1) / 4, 1.5);
  if (!held && streams.any_failed())
    return streams.outcome(SteeringCheck::unchecked,
                           "the rates apart and together could not be compared");
  return streams.outcome(
      held ? SteeringCheck::held : SteeringCheck::failed,
      fmt::format("flows steered apart went {:.2f} times as fast as flows steered together, "
                  "where {:.2f} was expected",
                  measured, expected));
}

StreamSearch search_by_streams(const std::vector<Flow>& flows, const PathTerms& terms,
                               const std::vector<TraceEnd>& ends, Prober& prober) {
  const std::vector<RankPair> loaded = streamed_pairs(flows, terms.arm);
  const std::vector<SearchedPair> searched = searched_pairs(flows, terms.arm, ends);
  ProbeStreams streams(prober);
  // One pair might be on a slow link.
  double alone = 1;
  for (const RankPair& pair : std::set{loaded.front(), loaded[loaded.size() / 2], loaded.back()})
    alone = std::max(alone, streams.rates_of({pair}, {}).front());
  const bool collides = std::ranges::count(searched, Paths::collide, &SearchedPair::policy) > 0;
  const SearchResult result = (collides ? search_for_collisions : search_for_disjoint_paths)(
      searched, prober.entropy(), [&](const EntropyIndices& entropy_indices) {
        std::vector<double> rates =
            streams.rates_of(loaded, with_directions_tied(entropy_indices, terms));
        for (double& rate : rates) rate /= alone;
        return rates;
      });
  StreamSearch found{outcome_of_search(result, flows.size(), streams),
                     with_directions_tied(result.entropy_indices, terms)};
  if (!collides && result.saw_a_difference) found.colliding_flows = result.colliding_flows;
  return found;
}

}  // namespace crosstalk
