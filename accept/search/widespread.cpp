#include "accept/search/widespread.hpp"

#include <set>

#include "core/error.hpp"

namespace crosstalk {
namespace {

void add_or_sum_up(std::vector<Finding>& to, const std::vector<Finding>& findings,
                   std::int64_t failed, int parts, std::string_view what) {
  constexpr int most_taken_singly = 4;
  if (failed <= most_taken_singly || 3 * failed <= parts) {
    to.insert(to.end(), findings.begin(), findings.end());
    return;
  }
  to.push_back(
      {codes::fabric_wide,
       Severity::error,
       {},
       fmt::format("{} of {} {} at once; the first: {}", failed, parts, what,
                   findings.front().summary),
       "Look for a common cause, such as a switch, a setting or the wrong fabric file, before "
       "replacing any part.",
       {{"failed", static_cast<double>(failed)}, {"tested", parts}}});
}

}  // namespace

void add_unless_widespread(std::vector<Finding>& to, const std::vector<Finding>& findings,
                           int parts, std::string_view what) {
  add_or_sum_up(to, findings, std::ssize(findings), parts, what);
}

void add_by_code(std::vector<Finding>& to, const std::vector<Finding>& findings, int hosts) {
  std::map<FindingCode, std::vector<Finding>> errors;
  for (const Finding& finding : findings)
    (finding.severity == Severity::error ? errors[finding.code] : to).push_back(finding);
  for (const auto& [code, alike] : errors) {
    std::set<std::string> named;
    for (const Finding& finding : alike)
      for (const Subject& subject : finding.subjects)
        if (!subject.host.empty()) named.insert(subject.host);
    add_or_sum_up(to, alike, std::ssize(named), hosts, fmt::format("hosts have {}", code.name()));
  }
}

}  // namespace crosstalk
