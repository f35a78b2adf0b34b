#include "analysis/reports/verdict/tickets.hpp"

#include <array>

#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr std::array cable_faults{codes::slow_link,   codes::link_loss, codes::link_intermittent,
                                  codes::link_errors, codes::link_flap, codes::link_down};
/// These call for another run, and for no repair.
constexpr std::array faults_of_the_run{codes::incomplete_run, codes::budget_spent, codes::cpu_bound,
                                       codes::untested, codes::nic_untested};

std::vector<PortName> ticket_ends(const Subject& subject, const TestedPart* part) {
  if (part == nullptr && subject.name.ends_with("-*"))
    return {{subject.name.substr(0, subject.name.size() - 2)}};
  if (part == nullptr) {
    const auto slash =
        subject.kind == Subject::Kind::path ? std::string::npos : subject.name.find('/');
    if (slash == std::string::npos) return {{subject.name}};
    return {{subject.name.substr(0, slash), subject.name.substr(slash + 1)}};
  }
  if (part->upper.device.empty()) return {part->lower};
  return {part->lower, part->upper};
}

std::optional<double> evidence_in(const Finding& finding, const std::string& key) {
  const auto found = finding.evidence.find(key);
  return found == finding.evidence.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::vector<Ticket> tickets_of(const Verdict& verdict) {
  const PartFinder finder(verdict.parts);
  std::vector<Ticket> tickets;
  std::map<std::pair<FindingCode, Subject>, std::size_t> places;
  for (const Finding& finding : verdict.findings) {
    if (finding.severity != Severity::error ||
        std::ranges::count(faults_of_the_run, finding.code) > 0)
      continue;
    const Ticket whole{finding.code,
                       {},
                       evidence_in(finding, "measured_bps"),
                       evidence_in(finding, "expected_bps"),
                       finding.summary,
                       finding.advice};
    if (finding.subjects.empty()) tickets.push_back(whole);
    const bool is_of_cable = std::ranges::count(cable_faults, finding.code) > 0;
    for (const Subject& subject : finding.subjects) {
      const auto [place, is_new] =
          places.try_emplace({is_of_cable ? FindingCode() : finding.code, subject}, tickets.size());
      if (!is_new) {
        tickets[place->second].summary += ' ' + finding.summary;
        continue;
      }
      Ticket& ticket = tickets.emplace_back(whole);
      const TestedPart* part = finder.find(subject);
      ticket.ends = ticket_ends(subject, part);
      if (part != nullptr && is_of_cable && !ticket.expected_bps) {
        ticket.measured_bps = part->rate_bps;
        ticket.expected_bps = part->line_rate_bps;
      }
    }
  }
  return tickets;
}

std::string tickets_csv(const Verdict& verdict) {
  std::string text =
      "code,device,port,other_device,other_port,measured_bps,expected_bps,summary,advice\n";
  for (Ticket& ticket : tickets_of(verdict)) {
    ticket.ends.resize(2);
    std::vector<std::string> cells{std::string(ticket.code.name())};
    for (const PortName& end : ticket.ends)
      cells.insert(cells.end(), {csv_text_cell(end.device), csv_text_cell(end.port)});
    for (const auto& rate : {ticket.measured_bps, ticket.expected_bps})
      cells.push_back(rate ? fmt::format("{:.0f}", *rate) : "");
    cells.insert(cells.end(), {csv_text_cell(ticket.summary), csv_text_cell(ticket.advice)});
    text += join(cells, ",") + '\n';
  }
  // An empty list would read as a clean cluster.
  for (const Finding& finding : verdict.findings)
    if (finding.severity == Severity::error &&
        std::ranges::count(faults_of_the_run, finding.code) > 0)
      text += fmt::format("{},,,,,,,{},{}\n", finding.code.name(), csv_text_cell(finding.summary),
                          csv_text_cell(finding.advice));
  return text;
}

}  // namespace crosstalk
