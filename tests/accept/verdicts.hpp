#pragma once

#include "core/text.hpp"
#include "support/helpers.hpp"
#include "support/simulated_cluster.hpp"

namespace crosstalk {

using testing::Contains;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

inline constexpr const char* small_rails = "rail-optimized:hosts=16,nics=4,radix=16,rate=400Gbps";

/// Each as "code subject...".
inline std::vector<std::string> findings_in(const Verdict& verdict, Severity severity) {
  std::vector<std::string> found;
  for (const Finding& finding : verdict.findings)
    if (finding.severity == severity)
      found.push_back(
          fmt::format("{} {}", finding.code.name(), join(names_of(finding.subjects), " ")));
  return found;
}

inline std::vector<std::string> errors_in(const Verdict& verdict) {
  return findings_in(verdict, Severity::error);
}

inline std::string first_finding(const Verdict& verdict) {
  return format_finding(verdict.findings.at(0));
}

}  // namespace crosstalk
