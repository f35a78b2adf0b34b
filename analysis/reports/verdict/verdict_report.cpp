#include "analysis/reports/verdict/verdict_report.hpp"

#include <fmt/chrono.h>

#include <set>

#include "analysis/fabric/drawing.hpp"
#include "analysis/render/json.hpp"
#include "analysis/render/page.hpp"
#include "analysis/render/text_table.hpp"
#include "analysis/reports/html/charts.hpp"
#include "analysis/reports/verdict/fault_grids.hpp"
#include "analysis/reports/verdict/tickets.hpp"
#include "analysis/reports/verdict/verdict_parts.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string date_of(std::int64_t time_s) {
  return fmt::format("{:%F %T} UTC", fmt::gmtime(static_cast<std::time_t>(time_s)));
}

/// A line for each kind of part and each reason.
std::vector<std::string> untested_parts(const Verdict& verdict) {
  std::map<std::pair<TestedPart::Kind, std::string>, std::vector<std::string>> names;
  for (const TestedPart& part : verdict.parts)
    if (part.state == TestedPart::State::untested)
      names[{part.kind, part.reason}].push_back(part.label());
  std::vector<std::string> lines;
  lines.reserve(names.size());
  for (const auto& [key, parts] : names)
    lines.push_back(
        fmt::format("Untested {}: {}, because {}.",
                    std::array{"hosts", "NICs", "links"}.at(static_cast<std::size_t>(key.first)),
                    some_of(parts), key.second));
  return lines;
}

std::vector<std::string> details_of(const Verdict& verdict) {
  std::vector<std::string> lines{
      fmt::format("{}{} in {}.", verdict.time_s ? date_of(*verdict.time_s) + ": " : "",
                  counted(verdict.rounds, "round"), format_seconds(verdict.seconds))};
  if (verdict.usual_rate_bps && verdict.usual_latency_s)
    lines.push_back(fmt::format("A typical NIC pair reaches {}, with a latency of {}.",
                                format_rate({*verdict.usual_rate_bps}),
                                format_seconds(*verdict.usual_latency_s)));
  if (const auto hosts = verdict.hosts_to_drain(); !hosts.empty())
    lines.push_back(fmt::format("Hosts to drain: {}.", join(hosts)));
  for (const std::string& what : verdict.untested)
    lines.push_back(fmt::format("Not tested: {}.", what));
  std::ranges::move(untested_parts(verdict), std::back_inserter(lines));
  return lines;
}

std::string draw_links(const Verdict& verdict, const Fabric& fabric, const std::string& title) {
  if (!verdict.parts.empty()) {
    const PartFinder finder(verdict.parts);
    std::vector<int> looks;
    for (int link = 0; link < std::ssize(fabric.links); ++link) {
      const TestedPart* part = finder.find(Subject::of_link(fabric.link_name(link)));
      looks.push_back(
          static_cast<int>(part != nullptr ? part->state : TestedPart::State::untested));
    }
    return draw_faults(fabric, title, looks);
  }
  std::vector<double> shares(2 * fabric.links.size());
  for (int link = 0; link < std::ssize(fabric.links); ++link)
    if (const auto found = verdict.link_shares.find(fabric.link_name(link));
        found != verdict.link_shares.end())
      shares[LinkDirection::up(link).index()] = shares[LinkDirection::down(link).index()] =
          found->second;
  return draw_fabric(fabric, title, verdict.link_shares.empty() ? std::vector<double>{} : shares);
}

std::string maps_of(const Verdict& verdict, const Fabric* given) {
  constexpr int most_nics_drawn = 32;
  const std::string origin = verdict.emulated ? " (emulated)" : "";
  std::string charts;
  if (tally_parts(verdict.parts, TestedPart::Kind::nic).total() > most_nics_drawn) {
    for (const std::string& grid : fault_grids(verdict.parts, origin)) charts += figure(grid);
  } else {
    if (given != nullptr) charts += figure(draw_links(verdict, *given, "The links" + origin));
    if (verdict.inferred)
      charts += figure(draw_links(verdict, *verdict.inferred, "The fabric as traced" + origin));
  }
  if (verdict.usual_rate_bps)
    charts += figure(pair_heat_map("Bandwidth between NICs" + origin, verdict.nics, verdict.pairs));
  return charts;
}

TextTable ticket_table(const Verdict& verdict) {
  constexpr std::size_t most_rows = 100;
  TextTable table{{"Fault", "At", "Other end", "What to do", "Measured", "Expected"}, 4};
  std::vector<Ticket> tickets = tickets_of(verdict);
  if (tickets.size() > most_rows) {
    table.footnotes.push_back(fmt::format("The first {} of {} tickets; --csv and --json have all.",
                                          most_rows, tickets.size()));
    tickets.resize(most_rows);
  }
  const auto rate = [](std::optional<double> bps) { return bps ? format_rate({*bps}) : ""; };
  for (Ticket& ticket : tickets) {
    ticket.ends.resize(2);
    table.rows.push_back({std::string(ticket.code.name()), ticket.ends[0].text(),
                          ticket.ends[1].text(), ticket.advice, rate(ticket.measured_bps),
                          rate(ticket.expected_bps)});
  }
  return table;
}

Json ends_json(const std::vector<PortName>& ends) {
  Json list = Json::array();
  for (const PortName& end : ends)
    list.push_back({{"device", end.device}, {"port", end.port.empty() ? Json() : Json(end.port)}});
  return list;
}

Json tickets_json(const Verdict& verdict) {
  Json list = Json::array();
  for (const Ticket& ticket : tickets_of(verdict))
    list.push_back({{"code", ticket.code.name()},
                    {"ends", ends_json(ticket.ends)},
                    {"measured_bps", or_null(ticket.measured_bps)},
                    {"expected_bps", or_null(ticket.expected_bps)},
                    {"summary", ticket.summary},
                    {"advice", ticket.advice}});
  return list;
}

/// The healthy ones are only counted.
Json parts_json(const std::vector<TestedPart>& parts) {
  if (parts.empty()) return nullptr;
  Json json;
  using enum TestedPart::Kind;
  for (const TestedPart::Kind kind : {host, nic, link})
    json[fmt::format("{}s", name_of(kind))] = {{"healthy", tally_parts(parts, kind).healthy},
                                               {"faulty", Json::array()},
                                               {"untested", Json::array()}};
  for (const TestedPart& part : parts)
    if (part.state != TestedPart::State::healthy)
      json[fmt::format("{}s", name_of(part.kind))][std::string(name_of(part.state))].push_back(
          {{"name", part.name}, {"reason", part.reason}});
  return json;
}

}  // namespace

std::string verdict_text(const Verdict& verdict) {
  return text_page({verdict.sentence()}, '\n' + join(details_of(verdict), "\n") + '\n',
                   verdict.findings);
}

Json verdict_fields(const Verdict& verdict) {
  return {{"passed", verdict.passed()},
          {"complete", verdict.is_complete()},
          {"answer", {verdict.sentence()}},
          {"date", verdict.time_s ? Json(date_of(*verdict.time_s)) : Json()},
          {"emulated", verdict.emulated},
          {"hosts", verdict.hosts.size()},
          {"links", verdict.links},
          {"links_covered", verdict.links_covered},
          {"rounds", verdict.rounds},
          {"seconds", verdict.seconds},
          {"usual_rate_bps", or_null(verdict.usual_rate_bps)},
          {"usual_latency_s", or_null(verdict.usual_latency_s)},
          {"drain", verdict.hosts_to_drain()},
          {"hosts_missing", verdict.hosts_missing()},
          {"untested", verdict.untested},
          {"parts", parts_json(verdict.parts)},
          {"tickets", tickets_json(verdict)},
          {"findings", json_of(verdict.findings)}};
}

std::string verdict_json(const Verdict& verdict) { return json_text(verdict_fields(verdict)); }

std::string verdict_section(const Verdict& verdict, const Fabric* given) {
  const std::vector<std::string> details = details_of(verdict);
  std::string html = element("p", details.front(), "aside");
  constexpr std::size_t few_tickets = 5;
  const TextTable tickets = ticket_table(verdict);
  const std::string listed =
      tickets.rows.empty() ? "" : element("h2", "Tickets") + as_html(tickets);
  const std::string maps = charts_section("The fabric", maps_of(verdict, given));
  html += (tickets.rows.size() <= few_tickets ? listed + maps : maps + listed) +
          element("h2", "Findings") + as_html(verdict.findings);
  for (auto line = details.begin() + 1; line != details.end(); ++line)
    html += element("p", *line, "aside");
  return html;
}

std::string verdict_html(const Verdict& verdict, const Fabric* given) {
  return whole_page({verdict.sentence()}, verdict_section(verdict, given));
}

std::vector<Finding> findings_beyond(const Verdict& verdict, std::vector<Finding> findings) {
  std::set<std::string> shown;
  for (const Finding& finding : verdict.findings) shown.insert(format_finding(finding));
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.code == codes::untested || shown.contains(format_finding(finding));
  });
  return findings;
}

}  // namespace crosstalk
