#include "analysis/reports/verdict/parts.hpp"

#include <array>

namespace crosstalk {

std::string TestedPart::label() const {
  if (kind == Kind::link) return upper.port.empty() ? name : lower.text() + " <-> " + upper.text();
  return kind == Kind::nic && !upper.port.empty() ? lower.text() : name;
}

std::string_view name_of(TestedPart::Kind kind) {
  return std::array{"host", "nic", "link"}.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(TestedPart::State state) {
  return std::array{"healthy", "untested", "faulty"}.at(static_cast<std::size_t>(state));
}

PartTally tally_parts(const std::vector<TestedPart>& parts, TestedPart::Kind kind) {
  std::array<int, 3> counts{};
  for (const TestedPart& part : parts)
    if (part.kind == kind) ++counts.at(static_cast<std::size_t>(part.state));
  return {counts[0], counts[1], counts[2]};
}

void mark_faulty_parts(std::vector<TestedPart>& parts, const std::vector<Finding>& findings) {
  const PartFinder finder(parts);
  const auto mark = [&](const Subject& subject, std::string_view code) {
    const TestedPart* found = finder.find(subject);
    if (found == nullptr || found->state == TestedPart::State::faulty) return;
    TestedPart& part = parts[found - parts.data()];
    part.state = TestedPart::State::faulty;
    part.reason = code;
  };
  for (const Finding& finding : findings)
    for (const Subject& subject : finding.subjects) {
      if (finding.severity != Severity::error || finding.code == codes::nic_untested) continue;
      mark(subject, finding.code.name());
      mark(Subject::of_host(subject.host), finding.code.name());
      if (const TestedPart* nic = finder.find(subject);
          nic != nullptr && finding.code == codes::miswired)
        mark(Subject::of_link(nic->cable), finding.code.name());
    }
  for (const TestedPart& nic : parts)
    if (const TestedPart* cable = finder.find(Subject::of_link(nic.cable));
        cable != nullptr && cable->state == TestedPart::State::faulty)
      mark(Subject::of_nic(nic.name, ""), cable->reason);
}

PartFinder::PartFinder(const std::vector<TestedPart>& parts) {
  constexpr std::array kinds{Subject::Kind::host, Subject::Kind::nic, Subject::Kind::link};
  for (const TestedPart& part : parts) {
    const Subject::Kind kind = kinds.at(static_cast<std::size_t>(part.kind));
    parts_.try_emplace({kind, part.name}, &part);
    if (!part.alias.empty()) parts_.try_emplace({kind, part.alias}, &part);
  }
}

const TestedPart* PartFinder::find(const Subject& subject) const {
  if (const auto found = parts_.find({subject.kind, subject.name}); found != parts_.end())
    return found->second;
  // Where no cable is known, a link goes by its NIC's name.
  const auto nic = parts_.find({Subject::Kind::nic, subject.name});
  return subject.kind == Subject::Kind::link && nic != parts_.end() ? nic->second : nullptr;
}

std::string PartFinder::label(const Subject& subject) const {
  const TestedPart* part = find(subject);
  return part != nullptr && part->label() != part->name ? part->label() : subject.name;
}

}  // namespace crosstalk
