#pragma once

#include <map>
#include <string>

#include "accept/search/test_pool.hpp"

namespace crosstalk {

/// Runs a pool's tests as a `Localiser` asks, within the budget, and notes each in `result`.
class PoolRunner {
 public:
  /// For the record's /pairs/test, and for what the budget may leave untested.
  struct Names {
    const char* test;
    const char* retest;
    const char* subject;
  };

  PoolRunner(const StageInput& input, const LinkTable& links, const TestPool& pool, Names names,
             StageResult& result)
      : input_(input), links_(links), pool_(pool), names_(names), result_(result) {}

  /// It must not outlive this.
  Localiser localiser();
  /// One round, whatever its tests share. Nothing once the time is up.
  std::optional<std::vector<TestOutcome>> run(const std::vector<int>& tests, bool is_retest);
  [[nodiscard]] const TestPool& pool() const { return pool_; }

  /// "344 Gb/s, 86% of comparable `peers` (400 Gb/s)", or else why the stream failed.
  [[nodiscard]] std::string describe(const Localiser::Fault& fault, double usual_share,
                                     std::string_view peers) const;
  /// Fails the verdict where more tests were slow than could be followed up.
  void require_settled(const Localiser& localiser) const;

 private:
  const StageInput& input_;
  const LinkTable& links_;
  const TestPool& pool_;
  Names names_;
  StageResult& result_;
  std::map<int, std::string> errors_;  ///< of the tests in which a stream has failed
};

}  // namespace crosstalk
