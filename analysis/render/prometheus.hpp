#pragma once

#include <map>
#include <string>
#include <string_view>

namespace crosstalk {

/// Text that can stand between a label's quotation marks.
std::string label_value(std::string_view text);

/// Keyed by labels in their braces, or by nothing.
using LabelledValues = std::map<std::string, double>;

/// One family in Prometheus's text format.
std::string metric_text(std::string_view name, std::string_view help, const LabelledValues& values,
                        std::string_view type = "gauge");

}  // namespace crosstalk
