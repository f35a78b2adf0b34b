#include "accept/search/intermittent_search.hpp"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>

#include "core/random.hpp"

namespace crosstalk {
namespace {

constexpr int tries_for_each_bad_round = 8;
constexpr int most_tries = 32;
constexpr int least_bad_rounds = 4;

/// The chance of `count` or more rare events, where `expected` are.
double poisson_tail(int count, double expected) { return boost::math::gamma_p(count, expected); }

class IntermittentSearch {
 public:
  IntermittentSearch(TestLog& log, const std::set<int>& known_faults)
      : log_(log), known_faults_(known_faults), readings_on_(log.directions() / 2) {}

  std::vector<IntermittentLink> run() && {
    constexpr int most_rounds = 64;
    take_new_readings();
    for (int round = 0; round < most_rounds && retest(); ++round) take_new_readings();
    std::vector<IntermittentLink> found;
    for (Explanation& suspect : fewest_links(bad_through_)) {
      // Of links with the same bad readings, one with fewer good ones is the likelier.
      const auto count = [&](int link) { return readings_on_[link].size(); };
      const std::size_t fewest = count(std::ranges::min(suspect.links, {}, count));
      std::erase_if(suspect.links, [&](int link) { return count(link) > fewest; });
      if (!is_beyond_chance(suspect)) continue;
      const auto& all = readings_on_[suspect.links.front()];
      found.push_back({suspect, rounds_of(suspect.readings), rounds_of(all)});
    }
    return found;
  }

 private:
  struct RoundCounts {
    int readings = 0;
    int bad = 0;
  };

  [[nodiscard]] bool crosses_fault(int test) const {
    return std::ranges::any_of(log_.tests()[test].parts, [&](LinkDirection part) {
      return known_faults_.contains(part.link());
    });
  }
  [[nodiscard]] bool is_usable(int test) const {
    return !log_.tests()[test].may_collide && !crosses_fault(test);
  }

  [[nodiscard]] int rounds_of(const auto& readings) const {
    std::set<int> rounds;
    for (const std::size_t reading : readings) rounds.insert(log_.readings()[reading].round);
    return static_cast<int>(rounds.size());
  }

  void take_new_readings() {
    for (; taken_ < log_.readings().size(); ++taken_) {
      const TestRun& reading = log_.readings()[taken_];
      const bool is_bad = log_.is_bad(reading);
      if (crosses_fault(reading.test)) disturbed_.insert(reading.round);
      if (!is_usable(reading.test) || (is_bad && log_.is_starved(reading))) continue;
      for (RoundCounts* counts : {&rounds_[reading.round], &all_}) {
        ++counts->readings;
        counts->bad += is_bad ? 1 : 0;
      }
      for (const LinkDirection part : log_.tests()[reading.test].parts) {
        readings_on_[part.link()].push_back(taken_);
        if (is_bad) bad_through_[part.link()].insert(taken_);
      }
    }
  }

  /// A spell that slows a whole round, or noise on all streams, makes bad readings likely anywhere.
  [[nodiscard]] bool is_beyond_chance(const Explanation& suspect) const {
    constexpr double false_alarms_in_a_run = 1e-3;
    const std::vector<std::size_t>& readings = readings_on_[suspect.links.front()];
    std::map<int, RoundCounts> own;
    for (const std::size_t reading : readings) {
      RoundCounts& counts = own[log_.readings()[reading].round];
      ++counts.readings;
      counts.bad += suspect.readings.contains(reading) ? 1 : 0;
    }
    const double usual = (all_.bad - static_cast<double>(suspect.readings.size()) + 1) /
                         (all_.readings - static_cast<double>(readings.size()) + 1);
    double expected = 0;
    int bad_rounds = 0;
    for (const auto& [round, counts] : own) {
      const RoundCounts& whole = rounds_.at(round);
      const double others = std::max(whole.readings - counts.readings, 1);
      const double chance = counts.readings * std::max(usual, (whole.bad - counts.bad) / others);
      // A round of other suspects says nothing, and would drown those that do.
      if (disturbed_.contains(round) || chance > 0.5) continue;
      bad_rounds += counts.bad > 0 ? 1 : 0;
      expected += chance;
    }
    return bad_rounds >= least_bad_rounds &&
           poisson_tail(bad_rounds, expected) * static_cast<double>(readings_on_.size()) <
               false_alarms_in_a_run;
  }

  /// In the direction of one of its bad readings, and with other partners each time.
  [[nodiscard]] std::optional<int> test_for(int link, const Explanation& suspect, Seed seed) const {
    const std::size_t bad = *std::next(
        suspect.readings.begin(), static_cast<std::ptrdiff_t>(seed.below(suspect.readings.size())));
    const Path& parts = log_.tests()[log_.readings()[bad].test].parts;
    std::vector<int> tests =
        log_.tests_through(*std::ranges::find(parts, link, &LinkDirection::link));
    std::erase_if(tests, [&](int test) { return !is_usable(test); });
    if (tests.empty()) return std::nullopt;
    return std::ranges::min(
        tests, {}, [&](int test) { return std::pair(log_.runs_of(test), seed.with(test).bits()); });
  }

  /// False when no suspect needs more tries, or there is no time.
  bool retest() {
    constexpr int controls = 8;
    const Seed seed = Seed(log_.readings().size()).with("intermittent");
    std::vector<std::pair<int, int>> wanted;  // links and their tests
    for (const Explanation& suspect : fewest_links(bad_through_)) {
      const int bad_rounds = rounds_of(suspect.readings);
      if (suspect.links.size() == 1 && bad_rounds > least_bad_rounds && is_beyond_chance(suspect))
        continue;
      for (const int link : suspect.links)
        if (tries_[link] < std::min(most_tries, tries_for_each_bad_round * bad_rounds))
          if (const auto test = test_for(link, suspect, seed.with(link)))
            wanted.emplace_back(link, *test);
    }
    if (wanted.empty()) return false;
    std::ranges::stable_sort(wanted, {}, [&](const auto& each) { return tries_[each.first]; });
    std::vector<int> round;
    round.reserve(wanted.size() + controls);
    for (const auto& each : wanted) round.push_back(each.second);
    for (int control = 0; control < controls; ++control)
      if (const auto test =
              static_cast<int>(seed.with("control").with(control).below(log_.tests().size()));
          is_usable(test))
        round.push_back(test);
    round = log_.pack(round, true);
    std::set<int> loaded;
    for (const int test : round)
      for (const LinkDirection part : log_.tests()[test].parts) loaded.insert(part.link());
    for (const auto& each : wanted) tries_[each.first] += loaded.contains(each.first) ? 1 : 0;
    return log_.run(round, true);
  }

  TestLog& log_;
  const std::set<int>& known_faults_;
  std::size_t taken_ = 0;
  // By link:
  std::vector<std::vector<std::size_t>> readings_on_;
  std::map<int, std::set<std::size_t>> bad_through_;
  std::map<int, int> tries_;

  std::map<int, RoundCounts> rounds_;
  RoundCounts all_;
  /// Rounds that loaded a known fault, where others' acknowledgements may have queued. Their bad
  /// readings are followed up, but prove nothing.
  std::set<int> disturbed_;
};

}  // namespace

std::vector<Explanation> fewest_links(std::map<int, std::set<std::size_t>> readings_through) {
  std::map<std::size_t, std::vector<int>> links_of;
  std::set<std::pair<std::ptrdiff_t, int>> widest_first;
  for (const auto& [link, readings] : readings_through) {
    for (const std::size_t reading : readings) links_of[reading].push_back(link);
    widest_first.emplace(-std::ssize(readings), link);
  }
  std::vector<Explanation> explanations;
  while (!widest_first.empty() && widest_first.begin()->first < 0) {
    Explanation& next = explanations.emplace_back(
        Explanation{.readings = readings_through.at(widest_first.begin()->second)});
    for (const int link : links_of.at(*next.readings.begin()))
      if (readings_through.at(link) == next.readings) next.links.push_back(link);
    for (const std::size_t reading : next.readings)
      for (const int link : links_of.at(reading)) {
        std::set<std::size_t>& left = readings_through.at(link);
        widest_first.erase({-std::ssize(left), link});
        left.erase(reading);
        widest_first.emplace(-std::ssize(left), link);
      }
  }
  return explanations;
}

std::vector<IntermittentLink> find_intermittent(TestLog& log, const std::set<int>& known_faults) {
  return IntermittentSearch(log, known_faults).run();
}

}  // namespace crosstalk
