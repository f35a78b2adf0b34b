#include "bench/checks/gather.hpp"

#include <iterator>

#include "bench/wire.hpp"

namespace crosstalk {

Checkup gather_checkups(const Communicator& world, const Checkup& own) {
  Checkup all;
  for (const std::string& bytes : world.gather_text(to_wire(own))) {
    Checkup one = from_wire<Checkup>(bytes).value();
    std::ranges::move(one.facts, std::back_inserter(all.facts));
    std::ranges::move(one.findings, std::back_inserter(all.findings));
  }
  for (Finding& finding : find_mismatches(all.facts)) all.findings.push_back(std::move(finding));
  all.findings = merge_findings(all.findings);
  for (Finding& finding : all.findings)
    if (finding.summary.starts_with("{}")) finding.summary.replace(0, 2, some_of(finding.subjects));
  return all;
}

}  // namespace crosstalk
