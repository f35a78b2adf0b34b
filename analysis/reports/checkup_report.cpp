#include "analysis/reports/checkup_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/render/json.hpp"
#include "analysis/render/text_table.hpp"
#include "core/text.hpp"

namespace crosstalk {

std::string checkup_text(const Checkup& checkup) {
  // Both in the order in which they first come.
  std::vector<std::pair<std::string, std::vector<std::string>>> lines;
  std::map<std::string, std::size_t> line_index;
  for (const Fact& fact : checkup.facts) {
    const std::string line = fmt::format(
        "  {}: {}\n", fact.name, fact.value.value_or("absent, because " + fact.absent_because));
    const auto [entry, is_new] = line_index.emplace(line, lines.size());
    if (is_new) lines.push_back({line, {}});
    std::vector<std::string>& subjects = lines[entry->second].second;
    if (subjects.empty() || subjects.back() != fact.subject.name)
      subjects.push_back(fact.subject.name);
  }
  std::vector<std::string> sections;
  std::map<std::vector<std::string>, std::size_t> section_index;
  for (const auto& [line, subjects] : lines) {
    const auto [entry, is_new] = section_index.emplace(subjects, sections.size());
    if (is_new) sections.push_back(some_of(subjects) + '\n');
    sections[entry->second] += line;
  }

  const auto count = [&](Severity severity) {
    return counted(std::ranges::count(checkup.findings, severity, &Finding::severity),
                   name_of(severity));
  };
  return text_page({}, join(sections, ""), checkup.findings) +
         fmt::format("\n{} and {}.\n", count(Severity::error), count(Severity::warning));
}

std::string checkup_json(const Checkup& checkup) {
  Json facts = Json::array();
  for (const Fact& fact : checkup.facts)
    facts.push_back({{"subject", fact.subject.name},
                     {"name", fact.name},
                     {"value", or_null(fact.value)},
                     {"absent_because", fact.value ? Json() : Json(fact.absent_because)}});
  return json_text({{"facts", std::move(facts)}, {"findings", json_of(checkup.findings)}});
}

}  // namespace crosstalk
