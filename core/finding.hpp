#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding_code.hpp"
#include "core/subject.hpp"

namespace crosstalk {

enum class Severity { error, warning, info };

/// Something that the user should know before acting on the numbers.
struct Finding {
  FindingCode code;
  Severity severity = Severity::info;
  std::vector<Subject> subjects;
  std::string summary;
  std::string advice;
  std::map<std::string, double> evidence;

  void serialize(auto& archive) { archive(code, severity, subjects, summary, advice, evidence); }
};

std::string_view name_of(Severity severity);
Severity parse_severity(std::string_view name);
bool has_error(const std::vector<Finding>& findings);
/// One line: severity, code, summary and advice.
std::string format_finding(const Finding& finding);

}  // namespace crosstalk
