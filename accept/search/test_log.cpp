#include "accept/search/test_log.hpp"

#include <algorithm>

#include "analysis/stats/statistics.hpp"

namespace crosstalk {

TestLog::TestLog(const std::vector<PathTest>& tests, Measure measure)
    : tests_(tests), measure_(std::move(measure)), runs_(tests.size()) {
  int count = 0;
  for (const PathTest& test : tests)
    for (const Path* path : {&test.parts, &test.held_links})
      for (const LinkDirection direction : *path) count = std::max(count, 2 * direction.link() + 2);
  through_.resize(count);
  for (int test = 0; test < std::ssize(tests); ++test) {
    first_claims_.push_back(claims_.size());
    for (const int other : tests[test].holds) claims_.push_back(count + other);
    for (const LinkDirection part : tests[test].parts) {
      through_[part.index()].push_back(test);
      claims_.push_back(part.index());
    }
    for (const LinkDirection held : tests[test].held_links) claims_.push_back(held.index());
  }
  first_claims_.push_back(claims_.size());
  if (!claims_.empty()) claimable_ = std::ranges::max(claims_) + 1;
}

std::vector<int> TestLog::pack(const std::vector<int>& candidates, bool is_retest) const {
  std::vector<int> round;
  std::vector<bool> is_taken(claimable_);
  for (const int test : candidates) {
    const auto claims = std::span(claims_).subspan(first_claims_[test],
                                                   first_claims_[test + 1] - first_claims_[test]);
    if (std::ranges::any_of(claims, [&](int claim) { return is_taken[claim]; })) continue;
    if (is_retest && tests_[test].may_collide) return {test};
    for (const int claim : claims) is_taken[claim] = true;
    round.push_back(test);
  }
  return round;
}

bool TestLog::run(const std::vector<int>& round, bool is_retest) {
  const auto outcomes = measure_(round, is_retest);
  const int number = readings_.empty() ? 0 : readings_.back().round + 1;
  for (std::size_t i = 0; outcomes && i < round.size(); ++i) {
    readings_.push_back({(*outcomes)[i], round[i], number, is_retest, round.size() == 1});
    ++runs_[round[i]];
  }
  return outcomes.has_value();
}

void TestLog::set_marks(PassMarks marks) {
  constexpr double always_harmless = 0.25;
  marks_ = std::move(marks);
  for (const PathTest& test : tests_)
    marks_.shares.try_emplace(test.kind, marks_.shares.empty() ? 0 : marks_.shares.begin()->second);
  std::vector<double> waits{0};
  for (const TestRun& reading : readings_)
    if (!is_bad(reading)) waits.push_back(reading.cpu_wait);
  harmless_wait_ = std::max(always_harmless, upper_quartile(std::move(waits)));
}

}  // namespace crosstalk
