#include "accept/verdict.hpp"

#include <set>

#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

std::vector<std::string> Verdict::hosts_to_drain() const {
  std::set<std::string> faulty;
  for (const Finding& finding : findings)
    for (const std::string& subject : finding.subjects)
      if (finding.severity == Severity::error && host_of.contains(subject))
        faulty.insert(host_of.at(subject));
  std::vector<std::string> listed = hosts;
  std::erase_if(listed, [&](const std::string& host) { return !faulty.contains(host); });
  return listed;
}

std::string Verdict::sentence() const {
  std::vector<std::string> faults;
  for (const Finding& finding : findings)
    if (finding.severity == Severity::error)
      faults.push_back(finding.subjects.empty()
                           ? finding.code
                           : fmt::format("{} ({})", some_of(finding.subjects), finding.code));
  const std::string coverage =
      links == 0 ? "no link tested"
                 : fmt::format("{} of {} covered", links_covered, counted(links, "link"));
  const std::string_view origin = emulated ? ", emulated" : "";
  if (passed())
    return fmt::format("PASS: {}, {}{}.", counted(std::ssize(hosts), "host"), coverage, origin);
  return fmt::format("FAIL: {}; {}{}.", some_of(faults), coverage, origin);
}

void add_unless_widespread(Verdict& verdict, std::vector<Finding> findings, int parts,
                           std::string_view what) {
  constexpr int most_taken_singly = 4;
  const auto count = std::ssize(findings);
  if (count > most_taken_singly && 3 * count > parts)
    findings = {{"fabric-wide",
                 Severity::error,
                 {},
                 fmt::format("{} of {} {} at once; the first: {}", count, parts, what,
                             findings.front().summary),
                 "Look for one cause, such as a switch, a setting or the wrong blueprint, before "
                 "replacing any part.",
                 {{"failed", static_cast<double>(count)}, {"tested", static_cast<double>(parts)}}}};
  verdict.findings.insert(verdict.findings.end(), findings.begin(), findings.end());
}

}  // namespace crosstalk
