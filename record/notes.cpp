#include "record/notes.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.hpp"
#include "record/damage.hpp"
#include "record/lines.hpp"

namespace crosstalk {
namespace {

struct SubjectKindName {
  Subject::Kind kind;
  std::string_view name;
};
constexpr auto subject_kinds =
    std::to_array<SubjectKindName>({{Subject::Kind::other, "other"},
                                    {Subject::Kind::host, "host"},
                                    {Subject::Kind::nic, "nic"},
                                    {Subject::Kind::link, "link"},
                                    {Subject::Kind::path, "path"},
                                    {Subject::Kind::job, "job"},
                                    {Subject::Kind::arm, "arm"},
                                    {Subject::Kind::network_switch, "switch"}});

std::string_view kind_name(Subject::Kind kind) {
  const auto* found = std::ranges::find(subject_kinds, kind, &SubjectKindName::kind);
  return found == subject_kinds.end() ? "other" : found->name;
}

/// A later release may have more kinds.
Subject::Kind kind_named(std::string_view name) {
  const auto* found = std::ranges::find(subject_kinds, name, &SubjectKindName::name);
  return found == subject_kinds.end() ? Subject::Kind::other : found->kind;
}

std::vector<Subject> subjects_of(const NoteRow& note) {
  std::vector<Subject> subjects;
  if (!note.subject_kinds) {
    for (const auto name : split(note.subjects, '\n'))
      if (!name.empty()) subjects.push_back(Subject::other(std::string(name)));
    return subjects;
  }
  const std::vector<std::string> kinds = entries_of(*note.subject_kinds);
  // One empty entry is an empty cell too.
  const auto one_for_each = [&](std::string_view cell) {
    return cell.empty() && kinds.size() == 1 ? std::vector<std::string>(1) : entries_of(cell);
  };
  const std::vector<std::string> names = one_for_each(note.subjects);
  const std::vector<std::string> hosts = one_for_each(note.subject_hosts.value_or(""));
  require_intact(names.size() == kinds.size() && hosts.size() == kinds.size(),
                 "a note's subjects, kinds and hosts differ in number");
  for (std::size_t i = 0; i < kinds.size(); ++i)
    subjects.push_back({kind_named(kinds[i]), names[i], hosts[i]});
  return subjects;
}

}  // namespace

NoteRow note_of(const Finding& finding) {
  NoteRow note{std::string(finding.code.name()), std::string(name_of(finding.severity)),
               cell_of(names_of(finding.subjects)), finding.summary, finding.advice};
  for (const auto& [name, value] : finding.evidence)
    note.evidence = note.evidence.value_or("") + fmt::format("{}={}\n", name, value);
  std::vector<std::string> kinds;
  std::vector<std::string> hosts;
  for (const Subject& subject : finding.subjects) {
    kinds.emplace_back(kind_name(subject.kind));
    hosts.push_back(subject.host);
  }
  note.subject_kinds = cell_of(kinds);
  note.subject_hosts = cell_of(hosts);
  return note;
}

Finding finding_of(const NoteRow& note) {
  Finding finding{FindingCode(note.code), parse_severity(note.severity), subjects_of(note),
                  note.summary, note.advice};
  for (const std::string& line : entries_of(note.evidence.value_or(""))) {
    const std::size_t equals = line.rfind('=');
    if (equals == std::string::npos) continue;
    // Unlike `to_real`, this reads back an infinite ratio.
    double value = 0;
    if (std::from_chars(line.data() + equals + 1, line.data() + line.size(), value).ec ==
        std::errc{})
      finding.evidence[line.substr(0, equals)] = value;
  }
  return finding;
}

}  // namespace crosstalk
