#include "core/checkup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"

namespace crosstalk {

std::string some_of(const std::vector<std::string>& subjects) {
  constexpr std::ptrdiff_t most_named = 4;
  if (std::ssize(subjects) <= most_named) return join(subjects);
  return fmt::format("{} and {} more", join({subjects.begin(), subjects.begin() + most_named}),
                     std::ssize(subjects) - most_named);
}

std::vector<Finding> find_mismatches(const std::vector<Fact>& facts) {
  using SubjectsByValue = std::map<std::string, std::vector<Subject>>;
  std::map<std::pair<std::string, Severity>, SubjectsByValue> properties;
  for (const Fact& fact : facts)
    if (fact.if_it_differs && fact.value)
      properties[{fact.name, *fact.if_it_differs}][*fact.value].push_back(fact.subject);

  std::vector<Finding> findings;
  for (const auto& [property, values] : properties) {
    if (values.size() < 2) continue;
    const auto count_of = [](const auto& entry) { return entry.second.size(); };
    const std::size_t most = count_of(*std::ranges::max_element(values, {}, count_of));
    const bool has_majority = std::ranges::count(values, most, count_of) == 1;
    Finding finding{.code = codes::config_mismatch,
                    .severity = property.second,
                    .advice = "Use the same value everywhere."};
    std::vector<std::string> parts;
    for (const auto& [value, subjects] : values) {
      parts.push_back(fmt::format("{} on {}", value, some_of(subjects)));
      if (!has_majority || subjects.size() < most)
        finding.subjects.insert(finding.subjects.end(), subjects.begin(), subjects.end());
    }
    finding.summary = fmt::format("The {} differs: {}.", property.first, join(parts, "; "));
    findings.push_back(std::move(finding));
  }
  return findings;
}

std::vector<Finding> merge_findings(const std::vector<Finding>& findings) {
  std::vector<Finding> merged;
  std::map<std::string, std::size_t> place_of;
  std::set<std::pair<std::size_t, Subject>> named;
  for (const Finding& finding : findings) {
    const auto [entry, is_new] = place_of.emplace(format_finding(finding), merged.size());
    if (is_new) merged.emplace_back(finding).subjects.clear();
    for (const Subject& subject : finding.subjects)
      if (named.emplace(entry->second, subject).second)
        merged[entry->second].subjects.push_back(subject);
  }
  std::ranges::stable_sort(merged, {}, &Finding::severity);
  return merged;
}

}  // namespace crosstalk
