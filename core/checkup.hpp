#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/finding.hpp"

namespace crosstalk {

/// One property of a host or of one of its NICs.
struct Fact {
  Subject subject;  ///< "node3", or "node3/mlx5_0:1"
  std::string name;
  std::optional<std::string> value;
  std::string absent_because;
  std::optional<Severity> if_it_differs;  ///< between subjects

  void serialize(auto& archive) { archive(subject, name, value, absent_because, if_it_differs); }
};

/// What was found on looking at hosts, before any traffic.
struct Checkup {
  std::vector<Fact> facts;
  std::vector<Finding> findings;

  void serialize(auto& archive) { archive(facts, findings); }
};

/// One finding for each fact whose value differs between subjects, naming those in the minority.
std::vector<Finding> find_mismatches(const std::vector<Fact>& facts);

/// Findings that say the same become one, with all their subjects. The most severe come first.
std::vector<Finding> merge_findings(const std::vector<Finding>& findings);

/// "a, b, c and 5 more".
std::string some_of(const std::vector<std::string>& subjects);
inline std::string some_of(const std::vector<Subject>& subjects) {
  return some_of(names_of(subjects));
}

}  // namespace crosstalk
