#include "analysis/reports/verdict/verdict.hpp"

#include <set>

#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

std::vector<std::string> Verdict::hosts_to_drain() const {
  std::set<std::string> faulty;
  for (const Finding& finding : findings)
    for (const Subject& subject : finding.subjects)
      if (finding.severity == Severity::error && !subject.host.empty()) faulty.insert(subject.host);
  std::vector<std::string> listed = hosts;
  std::erase_if(listed, [&](const std::string& host) { return !faulty.contains(host); });
  return listed;
}

std::string Verdict::sentence() const {
  std::vector<std::string> faults;
  for (const Finding& finding : findings)
    if (finding.severity == Severity::error)
      faults.push_back(finding.subjects.empty() ? std::string(finding.code.name())
                                                : fmt::format("{} ({})", some_of(finding.subjects),
                                                              finding.code.name()));
  const std::string coverage =
      links == 0 ? "no link tested"
                 : fmt::format("{} of {} covered", links_covered, counted(links, "link"));
  const std::string_view origin = emulated ? ", emulated" : "";
  if (passed())
    return fmt::format("PASS: {}, {}{}.", counted(std::ssize(hosts), "host"), coverage, origin);
  return fmt::format("FAIL: {}; {}{}.", some_of(faults), coverage, origin);
}

}  // namespace crosstalk
