#include <set>

#include "analysis/render/svg.hpp"
#include "analysis/render/text_table.hpp"
#include "analysis/reports/verdict/verdict_report.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string xml(const std::string& text) { return escaped(printable(text)); }

std::string label(const std::string& text) {
  std::string result;
  for (const char letter : text)
    result += letter == '\n'                    ? "\\n"
              : letter == '"' || letter == '\\' ? std::string{'\\', letter}
                                                : std::string{letter};
  return result;
}

std::string gauge(std::string_view name, std::string_view help,
                  const std::map<std::string, double>& by_labels) {
  std::string text = fmt::format(
      "# HELP crosstalk_accept_{0} {1}\n# TYPE crosstalk_accept_{0} gauge\n", name, help);
  for (const auto& [labels, value] : by_labels)
    text += fmt::format("crosstalk_accept_{}{} {}\n", name, labels, value);
  return text;
}

std::string part_gauges(const std::vector<TestedPart>& parts) {
  std::map<std::string, double> counts;
  std::map<std::string, double> states;
  std::map<std::string, double> rates;
  for (const TestedPart& part : parts) {
    ++counts[fmt::format(R"({{kind="{}",state="{}"}})", name_of(part.kind), name_of(part.state))];
    if (part.kind != TestedPart::Kind::link) continue;
    const std::string labels =
        fmt::format(R"({{link="{}",device="{}",port="{}",other_device="{}",other_port="{}"}})",
                    label(part.name), label(part.lower.device), label(part.lower.port),
                    label(part.upper.device), label(part.upper.port));
    states[labels] = static_cast<double>(part.state);
    if (part.rate_bps) rates[labels] = *part.rate_bps;
  }
  return gauge("parts", "Hosts, NICs and links in each state.", counts) +
         gauge("link_state", "0 if the link is healthy, 1 if untested, 2 if faulty.", states) +
         gauge("link_bits_per_second", "The rate of each link's slower direction.", rates);
}

}  // namespace

std::string verdict_junit(const Verdict& verdict) {
  const std::string fabric = "the fabric";
  const std::set<std::string> hosts(verdict.hosts.begin(), verdict.hosts.end());
  std::map<std::string, std::vector<std::string>> errors;
  for (const Finding& finding : verdict.findings) {
    std::set<std::string> cases;
    for (const Subject& subject : finding.subjects)
      cases.insert(hosts.contains(subject.host) ? subject.host : fabric);
    if (cases.empty()) cases.insert(fabric);
    for (const std::string& name : cases)
      if (finding.severity == Severity::error) errors[name].push_back(format_finding(finding));
  }
  std::vector<std::string> names = verdict.hosts;
  names.push_back(fabric);
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"crosstalk accept\" "
      "tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.1f}\">\n",
      names.size() + verdict.untested.size(), errors.size(), verdict.untested.size(),
      verdict.seconds);
  const auto add = [&](const std::string& name, const std::string& outcome) {
    text += fmt::format("  <testcase classname=\"crosstalk.accept\" name=\"{}\">{}</testcase>\n",
                        xml(name), outcome);
  };
  for (const std::string& name : names)
    add(name, errors.contains(name)
                  ? fmt::format("<failure message=\"{}\">{}</failure>", xml(errors[name].front()),
                                xml(join(errors[name], "\n")))
                  : "");
  for (const std::string& what : verdict.untested) add(what, "<skipped/>");
  return text + "</testsuite>\n";
}

std::string verdict_prometheus(const Verdict& verdict) {
  std::map<std::string, double> findings;
  for (const Finding& finding : verdict.findings)
    for (const std::string& subject :
         finding.subjects.empty() ? std::vector<std::string>{""} : names_of(finding.subjects))
      ++findings[fmt::format(R"({{code="{}",severity="{}",subject="{}"}})", finding.code.name(),
                             name_of(finding.severity), label(subject))];
  std::map<std::string, double> rates;
  for (const PairRow& pair : verdict.pairs)
    if (pair.is_stream()) {
      double& best = rates[fmt::format(R"({{nic="{}"}})", label(verdict.nics[pair.source]))];
      best = std::max(best, pair.rate_bps.value_or(0));
    }
  return gauge("passed", "1 if no error was found.", {{"", verdict.passed() ? 1 : 0}}) +
         gauge("complete", "1 if every stage ran to its end.",
               {{"", verdict.is_complete() ? 1 : 0}}) +
         gauge("timestamp_seconds", "When the verdict was given.",
               {{"", static_cast<double>(verdict.time_s.value_or(0))}}) +
         gauge("emulated", "1 if the fabric was the lab's.", {{"", verdict.emulated ? 1 : 0}}) +
         gauge("links", "Links between the launched hosts.", {{"", verdict.links}}) +
         gauge("links_covered", "Links tested at line rate in both directions.",
               {{"", verdict.links_covered}}) +
         gauge("findings", "Findings about each part.", findings) +
         gauge("nic_bits_per_second", "The highest rate that each NIC sent at.", rates) +
         part_gauges(verdict.parts);
}

}  // namespace crosstalk
