#include "analysis/reports/verdict/verdict.hpp"

#include <set>

#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::set<std::string> hosts_named(const std::vector<Finding>& findings, const Verdict& verdict) {
  std::set<std::string> faulty;
  for (const Finding& finding : findings)
    for (const std::string& subject : finding.subjects)
      if (finding.severity == Severity::error && verdict.host_of.contains(subject))
        faulty.insert(verdict.host_of.at(subject));
  return faulty;
}

void add_about(std::int64_t count, std::int64_t parts, std::string_view what,
               const std::vector<Finding>& findings, Verdict& verdict) {
  constexpr int most_taken_singly = 4;
  if (count <= most_taken_singly || 3 * count <= parts) {
    verdict.findings.insert(verdict.findings.end(), findings.begin(), findings.end());
    return;
  }
  verdict.findings.push_back(
      {codes::fabric_wide,
       Severity::error,
       {},
       fmt::format("{} of {} {} at once; the first: {}", count, parts, what,
                   findings.front().summary),
       "Look for one cause, such as a switch, a setting or the wrong blueprint, before "
       "replacing any part.",
       {{"failed", static_cast<double>(count)}, {"tested", static_cast<double>(parts)}}});
}

}  // namespace

std::vector<std::string> Verdict::hosts_to_drain() const {
  const std::set<std::string> faulty = hosts_named(findings, *this);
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

void add_unless_widespread(Verdict& verdict, const std::vector<Finding>& findings, int parts,
                           std::string_view what) {
  add_about(std::ssize(findings), parts, what, findings, verdict);
}

void add_by_code(Verdict& verdict, const std::vector<Finding>& findings) {
  std::map<std::string, std::vector<Finding>> errors;
  for (const Finding& finding : findings)
    (finding.severity == Severity::error ? errors[finding.code] : verdict.findings)
        .push_back(finding);
  for (const auto& [code, alike] : errors)
    add_about(std::ssize(hosts_named(alike, verdict)), std::ssize(verdict.hosts),
              fmt::format("hosts have {}", code), alike, verdict);
}

}  // namespace crosstalk
