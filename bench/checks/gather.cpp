#include "bench/checks/gather.hpp"

#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr char between_rows = '\x1e';
constexpr std::string_view between_fields = "\x1f";

std::string encode(const Checkup& checkup) {
  std::string text;
  for (const Fact& fact : checkup.facts)
    text += join({"fact", fact.subject, fact.name, fact.value.value_or(""), fact.absent_because,
                  fact.if_it_differs ? std::string(name_of(*fact.if_it_differs)) : ""},
                 between_fields) +
            between_rows;
  for (const Finding& finding : checkup.findings)
    text += join({"finding", finding.code, std::string(name_of(finding.severity)),
                  join(finding.subjects, "\n"), finding.summary, finding.advice},
                 between_fields) +
            between_rows;
  return text;
}

void decode(std::string_view row, Checkup& checkup) {
  const auto parts = split(row, between_fields.front());
  const std::vector<std::string> fields(parts.begin(), parts.end());
  if (fields[0] == "fact") {
    Fact& fact = checkup.facts.emplace_back(Fact{fields[1], fields[2], {}, fields[4]});
    if (fact.absent_because.empty()) fact.value = fields[3];
    if (!fields[5].empty()) fact.if_it_differs = parse_severity(fields[5]);
  } else if (fields[0] == "finding") {
    const auto subjects = split(fields[3], '\n');
    checkup.findings.push_back({fields[1],
                                parse_severity(fields[2]),
                                {subjects.begin(), subjects.end()},
                                fields[4],
                                fields[5]});
  }
}

}  // namespace

Checkup gather_checkups(const Group& world, const Checkup& own) {
  Checkup all;
  for (const std::string& text : world.gather_text(encode(own)))
    for (const auto row : split(text, between_rows)) decode(row, all);
  for (Finding& finding : find_mismatches(all.facts)) all.findings.push_back(std::move(finding));
  all.findings = merge_findings(all.findings);
  for (Finding& finding : all.findings)
    if (finding.summary.starts_with("{}")) finding.summary.replace(0, 2, some_of(finding.subjects));
  return all;
}

}  // namespace crosstalk
