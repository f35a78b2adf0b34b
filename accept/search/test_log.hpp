#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "topology/link_direction.hpp"

namespace crosstalk {

/// A load that would fill some parts of the fabric. A part is a direction of a link, or of a group
/// of links of which the load takes an unknown one.
struct PathTest {
  Path parts;
  // What else no other test of its round may use:
  Path held_links;
  std::vector<int> holds;  ///< anything that is no link, by any numbers

  int kind = 0;              ///< only tests of one kind should be equally fast
  bool may_collide = false;  ///< with others that seem to share nothing with it
  bool must_run = false;
};

struct TestOutcome {
  double share = 0;     ///< of its line rate
  double loss = 0;      ///< resends for each packet
  double cpu_wait = 0;  ///< as in `StreamSigns`
};

struct TestRun : TestOutcome {
  int test = 0;
  int round = 0;
  bool is_retest = false;
  bool was_alone = false;
};

/// What a test must reach.
struct PassMarks {
  std::map<int, double> shares;  ///< by its kind
  double most_loss = std::numeric_limits<double>::infinity();
};

/// Runs tests in rounds in which none disturbs another, and keeps what each measured.
class TestLog {
 public:
  /// Runs some tests at once. Nothing once the time is up.
  using Measure = std::function<std::optional<std::vector<TestOutcome>>(
      const std::vector<int>& tests, bool is_retest)>;

  TestLog(const std::vector<PathTest>& tests, Measure measure);

  [[nodiscard]] const std::vector<PathTest>& tests() const { return tests_; }
  /// Past the highest index of any direction.
  [[nodiscard]] int directions() const { return static_cast<int>(through_.size()); }
  [[nodiscard]] const std::vector<int>& tests_through(LinkDirection part) const {
    return through_[part.index()];
  }
  [[nodiscard]] const std::vector<TestRun>& readings() const { return readings_; }
  [[nodiscard]] int runs_of(int test) const { return runs_[test]; }

  /// Each candidate in turn that shares nothing with those before it. A slow retest must be beyond
  /// doubt, so one that may collide has its round to itself.
  [[nodiscard]] std::vector<int> pack(const std::vector<int>& candidates, bool is_retest) const;
  /// False once the time is up.
  bool run(const std::vector<int>& round, bool is_retest);

  // These need the marks.
  void set_marks(PassMarks marks);
  [[nodiscard]] bool is_lossy(const TestRun& reading) const {
    return reading.loss > marks_.most_loss;
  }
  [[nodiscard]] bool is_bad(const TestRun& reading) const {
    return reading.share < marks_.shares.at(tests_[reading.test].kind) || is_lossy(reading);
  }
  /// Its ranks waited for their cores for longer than those of streams that passed.
  [[nodiscard]] bool is_starved(const TestRun& reading) const {
    return reading.cpu_wait > harmless_wait_;
  }

 private:
  const std::vector<PathTest>& tests_;
  Measure measure_;
  std::vector<std::vector<int>> through_;
  // All that each test takes, in one row for speed: the directions, and then its other holds.
  std::vector<int> claims_;
  std::vector<std::size_t> first_claims_;
  int claimable_ = 0;
  std::vector<int> runs_;
  std::vector<TestRun> readings_;
  PassMarks marks_;
  double harmless_wait_ = 1;
};

}  // namespace crosstalk
