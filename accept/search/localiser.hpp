#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/random.hpp"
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

/// Finds the fewest links that explain the slow tests, and retests each before it blames it.
class Localiser {
 public:
  /// Runs some tests at once, and gives the share of its line rate that each reached. Nothing once
  /// the time is up.
  using Measure = std::function<std::optional<std::vector<double>>(const std::vector<int>& tests,
                                                                   bool is_retest)>;

  /// `groups` has the parts that are groups, each with how many tests should go through it.
  Localiser(const std::vector<PathTest>& tests, std::map<LinkDirection, int> groups,
            Measure measure);

  /// Loads every part, in rounds whose tests share none.
  void cover();
  /// The share that the healthy majority of each kind reaches.
  [[nodiscard]] std::map<int, double> usual_shares() const;

  struct Fault {
    std::vector<int> links;  ///< several where no test tells them apart
    double share = 0;        ///< the best that a test through it reached
    int best_test = 0;       ///< the one that reached that
    int tests = 0;
    bool is_confirmed = false;
    bool lies_beyond = false;  ///< other tests cleared these links, so it is elsewhere on the path
  };
  /// A test is slow below the limit of its kind.
  std::vector<Fault> find_faults(std::map<int, double> limits);
  /// Whether every slow test was followed up, before the time or the rounds ran out.
  [[nodiscard]] bool is_settled() const { return open_tests().empty() && !test_to_run_alone(); }

  /// For each part that a test has filled, the best share that any reached.
  [[nodiscard]] std::map<LinkDirection, double> best_shares() const;
  /// Whether a test through it was up to its limit.
  [[nodiscard]] bool is_cleared(LinkDirection part) const { return cleared_.contains(part); }

 private:
  struct TestRun {
    int test;
    double share;
    bool is_retest;
    bool was_alone;
  };

  [[nodiscard]] std::vector<int> pack(const std::vector<int>& candidates, bool is_retest) const;
  bool run(const std::vector<int>& round, bool is_retest);
  [[nodiscard]] bool is_slow(const TestRun& reading) const {
    return reading.share < limits_.at(tests_[reading.test].kind);
  }
  [[nodiscard]] Path suspects_of(int test) const;
  void weigh_evidence();
  [[nodiscard]] int best_test_through(LinkDirection part) const;
  [[nodiscard]] std::vector<int> open_tests() const;
  [[nodiscard]] std::optional<int> test_to_run_alone() const;
  void clear_collided();
  bool retest();
  [[nodiscard]] std::vector<Fault> explain() const;

  const std::vector<PathTest>& tests_;
  std::map<LinkDirection, int> groups_;
  Measure measure_;
  int directions_ = 0;  ///< past the highest index of any
  std::map<LinkDirection, std::vector<int>> tests_through_;
  std::vector<int> runs_;  ///< of each test
  std::vector<TestRun> readings_;
  std::map<int, double> limits_;
  std::set<LinkDirection> cleared_;
  std::map<LinkDirection, int> suspects_;  ///< parts, each with its slow retests
  /// Tests that were never up to the limit, though all their links were.
  std::map<int, int> doubts_;
};

}  // namespace crosstalk
