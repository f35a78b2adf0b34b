#include "record/notes.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

NoteRow note_of(const Finding& finding) {
  NoteRow note{finding.code, std::string(name_of(finding.severity)), join(finding.subjects, "\n"),
               finding.summary, finding.advice};
  for (const auto& [name, value] : finding.evidence)
    note.evidence = note.evidence.value_or("") + fmt::format("{}={}\n", name, value);
  return note;
}

Finding finding_of(const NoteRow& note) {
  Finding finding{note.code, parse_severity(note.severity), {}, note.summary, note.advice};
  for (const auto subject : split(note.subjects, '\n'))
    if (!subject.empty()) finding.subjects.emplace_back(subject);
  const std::string evidence = note.evidence.value_or("");
  for (const auto line : split(evidence, '\n'))
    if (const auto value = to_real(line.substr(line.rfind('=') + 1)))
      finding.evidence[std::string(line.substr(0, line.rfind('=')))] = *value;
  return finding;
}

}  // namespace crosstalk
