#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "accept/search/intermittent_search.hpp"
#include "accept/search/test_log.hpp"

namespace crosstalk {

/// Of `Localiser::usual_shares`. A kind that was not measured is held to the first one's.
[[nodiscard]] double share_of_kind(const std::map<int, double>& usual_shares, int kind);

/// Finds the fewest links that explain the slow and lossy tests, and retests each before it blames
/// it.
class Localiser {
 public:
  /// `groups` has the parts that are groups, each with how many tests should go through it.
  Localiser(const std::vector<PathTest>& tests, std::map<LinkDirection, int> groups,
            TestLog::Measure measure);

  /// Loads every part in so many rounds, whose tests share none.
  void cover(int passes = 1);
  /// Runs a few tests one at a time, and gives the best. Nothing once the time is up.
  std::optional<TestRun> try_alone();
  /// The share that the healthy majority of each kind reaches.
  [[nodiscard]] std::map<int, double> usual_shares() const;
  /// The loss of the better quarter of the tests.
  [[nodiscard]] double usual_loss() const;

  struct Fault {
    std::vector<int> links;  ///< several where no test tells them apart
    double share = 0;        ///< the best that a bad test through it reached
    int best_test = 0;       ///< the one that reached that
    int tests = 0;
    double loss = 0;  ///< where most of those were lossy
    bool is_confirmed = false;
    bool lies_beyond = false;  ///< other tests cleared these links, so it is elsewhere on the path
    bool is_starved = false;   ///< whenever it ran alone, its ranks lacked their cores
    // Where it passed in some rounds:
    int bad_rounds = 0;
    int rounds = 0;
  };
  std::vector<Fault> find_faults(PassMarks marks, bool seeks_intermittent = false);
  /// Whether every bad test was followed up, before the time or the rounds ran out.
  [[nodiscard]] bool is_settled() const { return is_settled_; }

  /// For each part that a test has filled, the best share that any reached.
  [[nodiscard]] std::map<LinkDirection, double> best_shares() const;
  /// Whether a test through it passed, and it is not intermittent.
  [[nodiscard]] bool is_cleared(LinkDirection part) const {
    return part.index() < std::ssize(is_cleared_) && is_cleared_[part.index()];
  }

 private:
  bool run_required();
  bool load_every_part(int passes);
  void repeat_unmatched();
  [[nodiscard]] const PathTest& test_at(int test) const { return log_.tests()[test]; }
  [[nodiscard]] bool is_suspect(LinkDirection part) const {
    return !is_cleared_[part.index()] && !groups_.contains(part);
  }
  [[nodiscard]] Path suspects_of(int test) const;
  void weigh_evidence();
  [[nodiscard]] int best_test_through(LinkDirection part) const;
  [[nodiscard]] std::vector<int> open_tests() const;
  [[nodiscard]] std::optional<int> test_to_run_alone() const;
  void clear_collided();
  bool retest();
  [[nodiscard]] Fault fault_of(const Explanation& explanation) const;
  [[nodiscard]] std::vector<Fault> explain() const;
  std::vector<Fault> intermittent_faults();

  TestLog log_;
  std::map<LinkDirection, int> groups_;
  std::size_t weighed_ = 0;  ///< of the log's readings
  std::vector<std::size_t> bad_readings_;
  std::vector<bool> has_passed_;           ///< by test
  std::vector<bool> is_cleared_;           ///< by direction
  std::map<LinkDirection, int> suspects_;  ///< parts, each with its bad retests
  std::set<Path> bad_together_;            ///< the suspects of each bad test
  /// Tests that never passed, though all their links did.
  std::map<int, int> doubts_;
  bool is_settled_ = true;
};

}  // namespace crosstalk
