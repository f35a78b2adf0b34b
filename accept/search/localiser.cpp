#include "accept/search/localiser.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace crosstalk {
namespace {

constexpr int strikes = 3;

}  // namespace

Localiser::Localiser(const std::vector<PathTest>& tests, std::map<LinkDirection, int> groups,
                     Measure measure)
    : tests_(tests), groups_(std::move(groups)), measure_(std::move(measure)), runs_(tests.size()) {
  for (int test = 0; test < std::ssize(tests); ++test)
    for (const LinkDirection part : tests[test].parts) tests_through_[part].push_back(test);
  for (const PathTest& test : tests)
    for (const Path* path : {&test.parts, &test.held_links})
      for (const LinkDirection direction : *path)
        directions_ = std::max(directions_, direction.index() + 1);
}

/// A slow retest must be beyond doubt, so one that may collide has its round to itself.
std::vector<int> Localiser::pack(const std::vector<int>& candidates, bool is_retest) const {
  std::vector<int> round;
  std::vector<bool> held_links(directions_);
  std::unordered_set<int> held;
  for (const int test : candidates) {
    const PathTest& each = tests_[test];
    const auto is_held = [&](LinkDirection part) { return held_links[part.index()]; };
    if (std::ranges::any_of(each.holds, [&](int other) { return held.contains(other); }) ||
        std::ranges::any_of(each.parts, is_held) || std::ranges::any_of(each.held_links, is_held))
      continue;
    if (is_retest && each.may_collide) return {test};
    for (const LinkDirection part : each.parts) held_links[part.index()] = true;
    for (const LinkDirection other : each.held_links) held_links[other.index()] = true;
    held.insert(each.holds.begin(), each.holds.end());
    round.push_back(test);
  }
  return round;
}

bool Localiser::run(const std::vector<int>& round, bool is_retest) {
  const auto shares = measure_(round, is_retest);
  for (std::size_t i = 0; shares && i < round.size(); ++i) {
    readings_.push_back({round[i], (*shares)[i], is_retest, round.size() == 1});
    ++runs_[round[i]];
  }
  return shares.has_value();
}

void Localiser::cover() {
  std::vector<int> wanted(directions_);
  for (const auto& [part, tests] : tests_through_)
    wanted[part.index()] = groups_.contains(part) ? groups_.at(part) : 1;
  std::vector<int> order(tests_.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::pair<std::ptrdiff_t, int>> merits(tests_.size());
  for (int round = 0; !order.empty(); ++round) {
    for (const int test : order)
      merits[test] = {
          std::ranges::count_if(tests_[test].parts,
                                [&](LinkDirection part) { return wanted[part.index()] > 0; }) +
              (tests_[test].must_run && runs_[test] == 0 ? 1 : 0),
          -runs_[test]};
    shuffle(order, Seed(round));
    std::ranges::stable_sort(order, std::greater{}, [&](int test) { return merits[test]; });
    const std::vector<int> packed = pack(order, false);
    if (merits[order.front()].first == 0 || !run(packed, false)) break;
    for (const int test : packed)
      for (const LinkDirection part : tests_[test].parts) --wanted[part.index()];
  }
  // Where tests may have collided, only those run alone show what is usual.
  std::erase_if(order, [&](int test) { return !tests_[test].may_collide; });
  for (std::size_t i = 0; i < std::min<std::size_t>(order.size(), strikes); ++i)
    run({order[i]}, false);
}

std::map<int, double> Localiser::usual_shares() const {
  std::map<int, std::vector<double>> shares;
  std::map<int, double> usual;
  for (const TestRun& reading : readings_) {
    const PathTest& test = tests_[reading.test];
    shares[test.kind].push_back(reading.share);
    if (test.may_collide && reading.was_alone)
      usual[test.kind] = std::max(usual[test.kind], reading.share);
  }
  // Above the median, since one slow uplink can be on half of a small fabric's paths.
  for (auto& [kind, values] : shares) {
    std::ranges::sort(values);
    usual[kind] = std::max(usual[kind], values[values.size() * 3 / 4]);
  }
  return usual;
}

std::map<LinkDirection, double> Localiser::best_shares() const {
  std::map<LinkDirection, double> best;
  for (const TestRun& reading : readings_)
    for (const LinkDirection part : tests_[reading.test].parts)
      best[part] = std::max(best[part], reading.share);
  return best;
}

Path Localiser::suspects_of(int test) const {
  Path parts = tests_[test].parts;
  std::erase_if(
      parts, [&](LinkDirection part) { return cleared_.contains(part) || groups_.contains(part); });
  return parts;
}

void Localiser::weigh_evidence() {
  std::set<int> passed;
  for (const TestRun& reading : readings_)
    if (!is_slow(reading)) {
      passed.insert(reading.test);
      cleared_.insert(tests_[reading.test].parts.begin(), tests_[reading.test].parts.end());
    }
  suspects_.clear();
  doubts_.clear();
  for (const TestRun& reading : readings_) {
    if (passed.contains(reading.test)) continue;
    const Path parts = suspects_of(reading.test);
    for (const LinkDirection part : parts) suspects_[part] += reading.is_retest ? 1 : 0;
    if (parts.empty()) doubts_[reading.test] += reading.is_retest ? 1 : 0;
  }
}

/// With healthy partners where there are any, and other ones each time.
int Localiser::best_test_through(LinkDirection part) const {
  return std::ranges::min(tests_through_.at(part), {}, [&](int test) {
    return std::tuple(suspects_of(test).size(), runs_[test],
                      Seed(readings_.size()).with(test).bits());
  });
}

/// The tests to run again, the least tried first.
std::vector<int> Localiser::open_tests() const {
  std::vector<std::pair<int, int>> open;
  for (const auto& [part, count] : suspects_) {
    const int test = best_test_through(part);
    // Strikes beside another suspect prove nothing once a test without one has become possible.
    if (count < strikes ||
        (runs_[test] == 0 && suspects_of(test).size() == 1 && count < strikes + 1))
      open.emplace_back(count, test);
  }
  for (const auto& [test, count] : doubts_)
    if (count < strikes) open.emplace_back(count, test);
  std::ranges::sort(open);
  std::vector<int> tests(open.size());
  std::ranges::transform(open, tests.begin(), &std::pair<int, int>::second);
  return tests;
}

/// Acknowledgements take paths of their own, and queue behind another test's stream on a slow link.
/// So nothing is blamed until it has been slow with the fabric quiet.
std::optional<int> Localiser::test_to_run_alone() const {
  constexpr std::size_t most_faults = 64;  // beyond that, the cause is the whole fabric's
  std::set<int> tests;
  std::set<int> links;
  for (const TestRun& reading : readings_)
    if (reading.is_retest && reading.was_alone && is_slow(reading)) {
      tests.insert(reading.test);
      for (const LinkDirection part : suspects_of(reading.test)) links.insert(part.link());
    }
  const std::vector<Fault> faults = explain();
  if (faults.size() > most_faults) return std::nullopt;
  for (const auto& doubt : doubts_)
    if (!tests.contains(doubt.first)) return doubt.first;
  for (const Fault& fault : faults)
    for (const LinkDirection part :
         {LinkDirection::up(fault.links.front()), LinkDirection::down(fault.links.front())})
      if (suspects_.contains(part) && !links.contains(part.link())) return best_test_through(part);
  return std::nullopt;
}

/// Most slow tests that may collide did just that, and are too many for a round each. They pass
/// among fewer and other streams, where a slow reading is no strike.
void Localiser::clear_collided() {
  for (std::size_t crowd = tests_.size();; weigh_evidence()) {
    std::vector<int> open = open_tests();
    std::erase_if(open, [&](int test) { return !tests_[test].may_collide; });
    shuffle(open, Seed(readings_.size()));
    std::vector<int> round = pack(open, false);
    round.resize(std::min({round.size(), crowd, open.size() / 2}));
    if (round.size() < 2 || !run(round, false)) return;
    const auto passes = std::count_if(readings_.end() - std::ssize(round), readings_.end(),
                                      [&](const TestRun& reading) { return !is_slow(reading); });
    if (4 * passes < std::ssize(round)) crowd = round.size() / 2;
  }
}

/// False when there is nothing left to try, or no time.
bool Localiser::retest() {
  if (const std::vector<int> open = open_tests(); !open.empty()) return run(pack(open, true), true);
  const auto test = test_to_run_alone();
  return test && run({*test}, true);
}

std::vector<Localiser::Fault> Localiser::explain() const {
  std::map<int, std::set<std::size_t>> slow_through;  // by link
  std::set<int> confirmed;
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    const int test = readings_[i].test;
    if (!is_slow(readings_[i])) continue;
    const bool persists = doubts_.contains(test) && doubts_.at(test) >= strikes;
    const bool has_group = std::ranges::any_of(
        tests_[test].parts, [&](LinkDirection part) { return groups_.contains(part); });
    for (const LinkDirection part : tests_[test].parts) {
      if (!suspects_.contains(part) && !(persists && groups_.contains(part) == has_group)) continue;
      slow_through[part.link()].insert(i);
      if (persists || suspects_.at(part) >= strikes) confirmed.insert(part.link());
    }
  }
  std::vector<Fault> faults;
  while (!slow_through.empty()) {
    const auto widest = std::ranges::max_element(
        slow_through, {}, [](const auto& entry) { return entry.second.size(); });
    const std::set<std::size_t> explained = widest->second;
    Fault fault{.tests = static_cast<int>(explained.size()),
                .is_confirmed = confirmed.contains(widest->first)};
    for (auto& [link, slow] : slow_through) {
      if (slow == explained) fault.links.push_back(link);
      std::erase_if(slow, [&](std::size_t reading) { return explained.contains(reading); });
    }
    fault.lies_beyond = std::ranges::none_of(fault.links, [&](int link) {
      const LinkDirection up = LinkDirection::up(link);
      return suspects_.contains(up) || suspects_.contains(up.reversed()) || groups_.contains(up) ||
             groups_.contains(up.reversed());
    });
    const TestRun& best = readings_[std::ranges::max(
        explained, {}, [&](std::size_t reading) { return readings_[reading].share; })];
    std::tie(fault.share, fault.best_test) = std::tie(best.share, best.test);
    std::erase_if(slow_through, [](const auto& entry) { return entry.second.empty(); });
    faults.push_back(std::move(fault));
  }
  return faults;
}

std::vector<Localiser::Fault> Localiser::find_faults(std::map<int, double> limits) {
  constexpr int most_rounds = 256;
  for (const PathTest& test : tests_)
    limits.try_emplace(test.kind, limits.empty() ? 0 : limits.begin()->second);
  limits_ = std::move(limits);
  weigh_evidence();
  clear_collided();
  for (int round = 0; round < most_rounds && retest(); ++round) weigh_evidence();
  std::vector<Fault> faults = explain();
  // The time ran out before the last word.
  if (test_to_run_alone())
    for (Fault& fault : faults) fault.is_confirmed = false;
  return faults;
}

}  // namespace crosstalk
