#include "analysis/reports/verdict/verdict_report.hpp"

#include <set>

#include "analysis/fabric/drawing.hpp"
#include "analysis/render/json.hpp"
#include "analysis/render/page.hpp"
#include "analysis/render/text_table.hpp"
#include "analysis/reports/html/charts.hpp"
#include "analysis/reports/verdict/verdict_parts.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::vector<std::string> details_of(const Verdict& verdict) {
  std::vector<std::string> lines{
      fmt::format("{} in {}.", counted(verdict.rounds, "round"), format_seconds(verdict.seconds))};
  if (verdict.usual_rate_bps && verdict.usual_latency_s)
    lines.push_back(fmt::format("A typical NIC pair reaches {}, with a latency of {}.",
                                format_rate({*verdict.usual_rate_bps}),
                                format_seconds(*verdict.usual_latency_s)));
  if (const auto hosts = verdict.hosts_to_drain(); !hosts.empty())
    lines.push_back(fmt::format("Hosts to drain: {}.", join(hosts)));
  for (const std::string& what : verdict.untested)
    lines.push_back(fmt::format("Not tested: {}.", what));
  return lines;
}

std::string draw_links(const Verdict& verdict, const Fabric& fabric, const std::string& title) {
  std::vector<double> shares(2 * fabric.links.size());
  for (int link = 0; link < std::ssize(fabric.links); ++link)
    if (const auto found = verdict.link_shares.find(fabric.link_name(link));
        found != verdict.link_shares.end())
      shares[LinkDirection::up(link).index()] = shares[LinkDirection::down(link).index()] =
          found->second;
  return draw_fabric(fabric, title, verdict.link_shares.empty() ? std::vector<double>{} : shares);
}

}  // namespace

std::string verdict_text(const Verdict& verdict) {
  return text_page({verdict.sentence()}, '\n' + join(details_of(verdict), "\n") + '\n',
                   verdict.findings);
}

Json verdict_fields(const Verdict& verdict) {
  return {{"passed", verdict.passed()},
          {"answer", {verdict.sentence()}},
          {"emulated", verdict.emulated},
          {"hosts", verdict.hosts.size()},
          {"links", verdict.links},
          {"links_covered", verdict.links_covered},
          {"rounds", verdict.rounds},
          {"seconds", verdict.seconds},
          {"usual_rate_bps", or_null(verdict.usual_rate_bps)},
          {"usual_latency_s", or_null(verdict.usual_latency_s)},
          {"drain", verdict.hosts_to_drain()},
          {"untested", verdict.untested},
          {"findings", json_of(verdict.findings)}};
}

std::string verdict_json(const Verdict& verdict) { return json_text(verdict_fields(verdict)); }

std::string verdict_section(const Verdict& verdict, const Fabric* given) {
  const std::string origin = verdict.emulated ? " (emulated)" : "";
  std::string html = as_html(verdict.findings);
  for (const std::string& line : details_of(verdict)) html += element("p", line, "aside");
  std::string charts;
  if (verdict.usual_rate_bps)
    charts += figure(pair_heat_map("Bandwidth between NICs" + origin, verdict.nics, verdict.pairs));
  if (given != nullptr)
    charts += figure(
        draw_links(verdict, *given, "The share of its rate that each link reached" + origin));
  if (verdict.inferred)
    charts += figure(draw_links(verdict, *verdict.inferred, "The fabric as traced" + origin));
  return html + charts_section("The fabric", charts);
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
