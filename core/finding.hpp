#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace crosstalk {

enum class Severity { error, warning, info };

/// Something that the user should know before acting on the numbers.
struct Finding {
  std::string code;
  Severity severity = Severity::info;
  std::vector<std::string> subjects;
  std::string summary;
  std::string advice;
  std::map<std::string, double> evidence;
};

std::string_view name_of(Severity severity);
Severity parse_severity(std::string_view name);
bool has_error(const std::vector<Finding>& findings);
/// One line: severity, code, summary and advice.
std::string format_finding(const Finding& finding);

}  // namespace crosstalk
