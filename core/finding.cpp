#include "core/finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace crosstalk {
namespace {

struct NamedSeverity {
  std::string_view name;
  Severity severity;
};
constexpr auto severities = std::to_array<NamedSeverity>(
    {{"error", Severity::error}, {"warning", Severity::warning}, {"info", Severity::info}});

}  // namespace

std::string_view name_of(Severity severity) {
  return severities.at(static_cast<std::size_t>(severity)).name;
}

Severity parse_severity(std::string_view name) {
  return find_named(severities, "severity", name).severity;
}

bool has_error(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, Severity::error, &Finding::severity) > 0;
}

std::string format_finding(const Finding& finding) {
  return fmt::format("{} [{}] {}{}{}", name_of(finding.severity), finding.code.name(),
                     finding.summary, finding.advice.empty() ? "" : " ", finding.advice);
}

}  // namespace crosstalk
