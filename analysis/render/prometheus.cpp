#include "analysis/render/prometheus.hpp"

#include <fmt/format.h>

namespace crosstalk {

std::string label_value(std::string_view text) {
  std::string result;
  for (const char letter : text)
    result += letter == '\n'                    ? "\\n"
              : letter == '"' || letter == '\\' ? std::string{'\\', letter}
                                                : std::string{letter};
  return result;
}

std::string metric_text(std::string_view name, std::string_view help, const LabelledValues& values,
                        std::string_view type) {
  std::string text = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  for (const auto& [labels, value] : values) text += fmt::format("{}{} {}\n", name, labels, value);
  return text;
}

}  // namespace crosstalk
