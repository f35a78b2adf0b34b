#include "bench/checks/checkup_writer.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace crosstalk {

Checkup merge_checkups(std::vector<Checkup> own_checkups, std::vector<Finding> finished) {
  Checkup all;
  for (Checkup& one : own_checkups) {
    std::ranges::move(one.facts, std::back_inserter(all.facts));
    std::ranges::move(one.findings, std::back_inserter(all.findings));
  }
  all.findings = merge_findings(all.findings);
  for (Finding& finding : all.findings)
    finding.summary = fmt::format("{}: {}.", some_of(finding.subjects), finding.summary);
  std::ranges::move(finished, std::back_inserter(all.findings));
  std::ranges::move(find_mismatches(all.facts), std::back_inserter(all.findings));
  all.findings = merge_findings(all.findings);
  return all;
}

}  // namespace crosstalk
