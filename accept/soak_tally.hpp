#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analysis/reports/verdict/verdict.hpp"

namespace crosstalk {

/// What failed in any pass of a soak test. Its size does not grow with the passes.
class SoakTally {
 public:
  [[nodiscard]] int passes() const { return passes_; }
  void add(const Verdict& pass);
  /// The latest pass's figures, with the findings of all. Each says in how many passes it was made.
  [[nodiscard]] Verdict with(Verdict latest) const;

 private:
  struct Entry {
    Finding first;
    int passes = 0;
  };
  /// The last tells apart those of one pass that are otherwise alike.
  using Key = std::tuple<Severity, FindingCode, std::vector<Subject>, int>;

  std::map<Key, Entry> entries_;
  int passes_ = 0;
  int rounds_ = 0;
};

}  // namespace crosstalk
