#include "accept/search/localiser.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/stats/statistics.hpp"
#include "core/averages.hpp"
#include "core/random.hpp"

namespace crosstalk {
namespace {

constexpr int strikes = 3;

/// The highest first; then the least run; then at random.
std::vector<int> by_merit(const TestLog& log, const std::vector<int>& merits, Seed seed) {
  std::map<std::pair<int, int>, std::vector<int>> ranked;
  for (int test = 0; test < std::ssize(merits); ++test)
    ranked[{-merits[test], log.runs_of(test)}].push_back(test);
  std::vector<int> order;
  for (auto& [rank, tests] : ranked) {
    shuffle(tests, seed);
    order.insert(order.end(), tests.begin(), tests.end());
  }
  return order;
}

/// By kind, the fastest reading where no other comes near it. It may be a mismeasurement.
std::map<int, std::size_t> unmatched_readings(const TestLog& log) {
  constexpr double near = 0.95;
  const std::vector<TestRun>& readings = log.readings();
  const auto kind_of = [&](std::size_t index) { return log.tests()[readings[index].test].kind; };
  std::map<int, std::size_t> fastest;
  for (std::size_t index = 0; index < readings.size(); ++index) {
    std::size_t& best = fastest.try_emplace(kind_of(index), index).first->second;
    if (readings[index].share > readings[best].share) best = index;
  }
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const auto best = fastest.find(kind_of(index));
    if (best != fastest.end() && best->second != index &&
        readings[index].share >= near * readings[best->second].share)
      fastest.erase(best);
  }
  return fastest;
}

}  // namespace

Localiser::Localiser(const std::vector<PathTest>& tests, std::map<LinkDirection, int> groups,
                     TestLog::Measure measure)
    : log_(tests, std::move(measure)),
      groups_(std::move(groups)),
      has_passed_(tests.size()),
      is_cleared_(log_.directions()) {}

/// There may be one for every pair of NICs, so a round is packed from only so many as would fill
/// a few. False once the time is up.
bool Localiser::run_required() {
  std::vector<int> waiting;
  for (int test = 0; test < std::ssize(log_.tests()); ++test)
    if (test_at(test).must_run && log_.runs_of(test) == 0) waiting.push_back(test);
  shuffle(waiting, Seed());
  const std::size_t most_offered = 4 * static_cast<std::size_t>(log_.directions());
  for (std::vector<int> offered; !waiting.empty() || !offered.empty();) {
    for (; !waiting.empty() && offered.size() < most_offered; waiting.pop_back())
      offered.push_back(waiting.back());
    if (!log_.run(log_.pack(offered, false), false)) return false;
    std::erase_if(offered, [&](int test) { return log_.runs_of(test) > 0; });
  }
  return true;
}

/// False once the time is up.
bool Localiser::load_every_part(int passes) {
  const int count = static_cast<int>(log_.tests().size());
  std::vector<int> wanted(log_.directions(), passes);
  for (const auto& [part, tests] : groups_)
    if (part.index() < log_.directions()) wanted[part.index()] = tests;
  if (!run_required()) return false;
  for (const TestRun& reading : log_.readings())
    for (const LinkDirection part : test_at(reading.test).parts)
      if (test_at(reading.test).must_run) --wanted[part.index()];
  std::vector<int> merits(count);  // how many of its parts still want a test
  for (int test = 0; test < count; ++test)
    merits[test] = static_cast<int>(std::ranges::count_if(
        test_at(test).parts, [&](LinkDirection part) { return wanted[part.index()] > 0; }));
  for (int round = 0; count > 0 && std::ranges::max(merits) > 0; ++round) {
    const std::vector<int> packed = log_.pack(by_merit(log_, merits, Seed(round)), false);
    if (!log_.run(packed, false)) return false;
    for (const int test : packed)
      for (const LinkDirection part : test_at(test).parts)
        if (--wanted[part.index()] == 0)
          for (const int other : log_.tests_through(part)) --merits[other];
  }
  return true;
}

void Localiser::cover(int passes) {
  if (!load_every_part(passes)) return;
  // Where tests may have collided, only those run alone show what is usual.
  if (std::ranges::any_of(log_.tests(), &PathTest::may_collide))
    try_alone();
  else
    repeat_unmatched();
}

/// Among few readings the fastest is the yardstick, so it must be shown twice.
void Localiser::repeat_unmatched() {
  for (int tries = 1; tries < strikes; ++tries)
    for (const auto& [kind, index] : unmatched_readings(log_))
      if (!log_.run({log_.readings()[index].test}, false)) return;
}

std::optional<TestRun> Localiser::try_alone() {
  std::vector<int> order(log_.tests().size());
  std::iota(order.begin(), order.end(), 0);
  shuffle(order, Seed(log_.readings().size()));
  std::ranges::stable_partition(order, [&](int test) { return test_at(test).may_collide; });
  std::optional<TestRun> best;
  for (const int test : std::span(order).first(std::min<std::size_t>(order.size(), strikes)))
    if (log_.run({test}, false) && (!best || log_.readings().back().share > best->share))
      best = log_.readings().back();
  repeat_unmatched();
  return best;
}

double share_of_kind(const std::map<int, double>& usual_shares, int kind) {
  return usual_shares.contains(kind) ? usual_shares.at(kind) : usual_shares.begin()->second;
}

std::map<int, double> Localiser::usual_shares() const {
  std::map<int, std::vector<double>> shares;
  std::map<int, double> usual;
  const std::map<int, std::size_t> unmatched = unmatched_readings(log_);
  for (std::size_t index = 0; index < log_.readings().size(); ++index) {
    const TestRun& reading = log_.readings()[index];
    const PathTest& test = test_at(reading.test);
    if (unmatched.contains(test.kind) && unmatched.at(test.kind) == index &&
        log_.runs_of(reading.test) >= strikes)
      continue;
    shares[test.kind].push_back(reading.share);
    if (test.may_collide && reading.was_alone)
      usual[test.kind] = std::max(usual[test.kind], reading.share);
  }
  // Above the median, since one slow uplink can be on half of a small fabric's paths.
  for (auto& [kind, values] : shares)
    usual[kind] = std::max(usual[kind], upper_quartile(std::move(values)));
  return usual;
}

double Localiser::usual_loss() const {
  std::vector<double> losses;
  for (const TestRun& reading : log_.readings()) losses.push_back(reading.loss);
  return losses.empty() ? 0 : nth_smallest(losses, losses.size() / 4);
}

std::map<LinkDirection, double> Localiser::best_shares() const {
  std::vector<double> by_index(log_.directions(), -1);
  for (const TestRun& reading : log_.readings())
    for (const LinkDirection part : test_at(reading.test).parts)
      by_index[part.index()] = std::max(by_index[part.index()], reading.share);
  std::map<LinkDirection, double> best;
  for (int index = 0; index < log_.directions(); ++index)
    if (by_index[index] >= 0)
      best.emplace_hint(best.end(), LinkDirection::at_index(index), by_index[index]);
  return best;
}

Path Localiser::suspects_of(int test) const {
  Path parts;
  for (const LinkDirection part : test_at(test).parts)
    if (is_suspect(part)) parts.push_back(part);
  return parts;
}

void Localiser::weigh_evidence() {
  for (; weighed_ < log_.readings().size(); ++weighed_) {
    const TestRun& reading = log_.readings()[weighed_];
    if (log_.is_bad(reading)) {
      bad_readings_.push_back(weighed_);
      continue;
    }
    has_passed_[reading.test] = true;
    for (const LinkDirection part : test_at(reading.test).parts) is_cleared_[part.index()] = true;
  }
  suspects_.clear();
  doubts_.clear();
  bad_together_.clear();
  for (const std::size_t index : bad_readings_) {
    const TestRun& reading = log_.readings()[index];
    if (has_passed_[reading.test]) continue;
    const Path parts = suspects_of(reading.test);
    for (const LinkDirection part : parts) suspects_[part] += reading.is_retest ? 1 : 0;
    bad_together_.insert(parts);
    if (parts.empty()) doubts_[reading.test] += reading.is_retest ? 1 : 0;
  }
}

/// With healthy partners where there are any, and other ones each time.
int Localiser::best_test_through(LinkDirection part) const {
  return std::ranges::min(log_.tests_through(part), {}, [&](int test) {
    const Path suspects = suspects_of(test);
    return std::tuple(suspects.size(), bad_together_.contains(suspects), log_.runs_of(test),
                      Seed(log_.readings().size()).with(test).bits());
  });
}

/// The tests to run again, the least tried first.
std::vector<int> Localiser::open_tests() const {
  std::vector<std::pair<int, int>> open;
  for (const auto& [part, count] : suspects_) {
    const int test = best_test_through(part);
    // Strikes beside another suspect prove nothing while a test without that one is possible.
    if (count < strikes || (!bad_together_.contains(suspects_of(test)) && count < 3 * strikes))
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
  for (const std::size_t index : bad_readings_)
    if (const TestRun& reading = log_.readings()[index]; reading.is_retest && reading.was_alone) {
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
  for (std::size_t crowd = log_.tests().size();; weigh_evidence()) {
    std::vector<int> open = open_tests();
    std::erase_if(open, [&](int test) { return !test_at(test).may_collide; });
    shuffle(open, Seed(log_.readings().size()));
    std::vector<int> round = log_.pack(open, false);
    round.resize(std::min({round.size(), crowd, open.size() / 2}));
    if (round.size() < 2 || !log_.run(round, false)) return;
    const auto passes =
        std::count_if(log_.readings().end() - std::ssize(round), log_.readings().end(),
                      [&](const TestRun& reading) { return !log_.is_bad(reading); });
    if (4 * passes < std::ssize(round)) crowd = round.size() / 2;
  }
}

/// False when there is nothing left to try, or no time.
bool Localiser::retest() {
  if (const std::vector<int> open = open_tests(); !open.empty())
    return log_.run(log_.pack(open, true), true);
  const auto test = test_to_run_alone();
  return test && log_.run({*test}, true);
}

Localiser::Fault Localiser::fault_of(const Explanation& explanation) const {
  Fault fault{.links = explanation.links,
              .share = -1,
              .tests = static_cast<int>(explanation.readings.size())};
  std::vector<double> losses;
  std::vector<bool> starved;
  for (const std::size_t index : explanation.readings) {
    const TestRun& reading = log_.readings()[index];
    if (reading.share > fault.share)
      std::tie(fault.share, fault.best_test) = std::tie(reading.share, reading.test);
    losses.push_back(log_.is_lossy(reading) ? reading.loss : 0);
    if (reading.was_alone) starved.push_back(log_.is_starved(reading));
  }
  std::ranges::sort(losses);
  fault.loss = losses[(losses.size() - 1) / 2];
  fault.is_starved = !starved.empty() && std::count(starved.begin(), starved.end(), false) == 0;
  return fault;
}

std::vector<Localiser::Fault> Localiser::explain() const {
  std::map<int, std::set<std::size_t>> bad_through;  // by link
  std::set<int> confirmed;
  for (const std::size_t index : bad_readings_) {
    const int test = log_.readings()[index].test;
    const bool persists = doubts_.contains(test) && doubts_.at(test) >= strikes;
    const bool has_group = std::ranges::any_of(
        test_at(test).parts, [&](LinkDirection part) { return groups_.contains(part); });
    for (const LinkDirection part : test_at(test).parts) {
      if (!suspects_.contains(part) && !(persists && groups_.contains(part) == has_group)) continue;
      bad_through[part.link()].insert(index);
      if (persists || suspects_.at(part) >= strikes) confirmed.insert(part.link());
    }
  }
  std::vector<Fault> faults;
  for (const Explanation& explanation : fewest_links(std::move(bad_through))) {
    Fault& fault = faults.emplace_back(fault_of(explanation));
    fault.is_confirmed = confirmed.contains(fault.links.front());
    fault.lies_beyond = std::ranges::none_of(fault.links, [&](int link) {
      const LinkDirection up = LinkDirection::up(link);
      return suspects_.contains(up) || suspects_.contains(up.reversed()) || groups_.contains(up) ||
             groups_.contains(up.reversed());
    });
  }
  return faults;
}

/// The bad readings through those links are then no longer in doubt.
std::vector<Localiser::Fault> Localiser::intermittent_faults() {
  std::set<int> known;
  for (const auto& suspect : suspects_) known.insert(suspect.first.link());
  const std::vector<IntermittentLink> found = find_intermittent(log_, known);
  // A test that was bad only in that search has not been run alone.
  const std::map<int, int> earlier = doubts_;
  weigh_evidence();
  std::erase_if(doubts_, [&](const auto& doubt) { return !earlier.contains(doubt.first); });
  std::vector<Fault> faults;
  for (const IntermittentLink& each : found) {
    Fault& fault = faults.emplace_back(fault_of(each));
    fault.is_confirmed = true;
    fault.bad_rounds = each.bad_rounds;
    fault.rounds = each.rounds;
    for (const int link : each.links) {
      is_cleared_[LinkDirection::up(link).index()] = false;
      is_cleared_[LinkDirection::down(link).index()] = false;
      std::erase_if(doubts_, [&](const auto& doubt) {
        return std::ranges::count(test_at(doubt.first).parts, link, &LinkDirection::link) > 0;
      });
    }
  }
  return faults;
}

std::vector<Localiser::Fault> Localiser::find_faults(PassMarks marks, bool seeks_intermittent) {
  constexpr int most_rounds = 256;
  log_.set_marks(std::move(marks));
  weigh_evidence();
  clear_collided();
  for (int round = 0; round < most_rounds && retest(); ++round) weigh_evidence();
  const bool had_last_word = !test_to_run_alone();
  is_settled_ = had_last_word && open_tests().empty();
  const std::vector<Fault> intermittent =
      seeks_intermittent && is_settled_ ? intermittent_faults() : std::vector<Fault>{};
  std::vector<Fault> faults = explain();
  for (Fault& fault : faults) fault.is_confirmed = fault.is_confirmed && had_last_word;
  faults.insert(faults.end(), intermittent.begin(), intermittent.end());
  return faults;
}

}  // namespace crosstalk
