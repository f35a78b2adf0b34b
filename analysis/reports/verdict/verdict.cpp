#include "analysis/reports/verdict/verdict.hpp"

#include <set>

#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

bool cuts_short(const Finding& finding) {
  return finding.code == codes::incomplete_run || finding.code == codes::budget_spent;
}

/// "7 of 8 hosts, 14 of 16 NICs, 30 of 32 links healthy; 1 host, 2 NICs, 2 links untested".
std::string count_parts(const std::vector<TestedPart>& parts) {
  using enum TestedPart::Kind;
  std::vector<std::string> healthy;
  std::vector<std::string> untested;
  for (const auto& [kind, noun] : {std::pair{host, "host"}, {nic, "NIC"}, {link, "link"}}) {
    const PartTally tally = tally_parts(parts, kind);
    if (tally.total() > 0)
      healthy.push_back(fmt::format("{} of {}", tally.healthy, counted(tally.total(), noun)));
    if (tally.untested > 0) untested.push_back(counted(tally.untested, noun));
  }
  return fmt::format("{} healthy{}", join(healthy),
                     untested.empty() ? "" : "; " + join(untested) + " untested");
}

}  // namespace

bool Verdict::is_complete() const { return std::ranges::none_of(findings, cuts_short); }

std::vector<std::string> Verdict::hosts_missing() const {
  std::vector<std::string> missing;
  for (const Finding& finding : findings)
    if (finding.code == codes::host_missing)
      std::ranges::move(names_of(finding.subjects), std::back_inserter(missing));
  return missing;
}

std::vector<std::string> Verdict::hosts_to_drain() const {
  std::set<std::string> faulty;
  for (const Finding& finding : findings)
    for (const Subject& subject : finding.subjects)
      if (finding.severity == Severity::error && !subject.host.empty()) faulty.insert(subject.host);
  std::vector<std::string> listed = hosts;
  for (const std::string& host : hosts_missing())
    if (std::ranges::count(hosts, host) == 0) listed.push_back(host);
  std::erase_if(listed, [&](const std::string& host) { return !faulty.contains(host); });
  return listed;
}

std::string Verdict::sentence() const {
  const PartFinder finder(parts);
  std::vector<std::string> faults;
  std::string unfinished;
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::error) continue;
    std::vector<std::string> labels;
    labels.reserve(finding.subjects.size());
    for (const Subject& subject : finding.subjects) labels.push_back(finder.label(subject));
    faults.push_back(labels.empty() ? std::string(finding.code.name())
                                    : fmt::format("{} ({})", some_of(labels), finding.code.name()));
    if (cuts_short(finding) && !parts.empty()) unfinished = ' ' + finding.summary;
  }
  std::string coverage =
      links == 0 ? "no link tested"
                 : fmt::format("{} of {} covered", links_covered, counted(links, "link"));
  if (!parts.empty())
    coverage = count_parts(parts);
  else if (passed())
    coverage = fmt::format("{}, {}", counted(std::ssize(hosts), "host"), coverage);
  return fmt::format("{}{}{}.{}", passed() ? "PASS: " : "FAIL: " + some_of(faults) + "; ", coverage,
                     emulated ? ", emulated" : "", unfinished);
}

}  // namespace crosstalk
