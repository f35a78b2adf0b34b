#include <set>

#include "analysis/render/prometheus.hpp"
#include "analysis/render/svg.hpp"
#include "analysis/render/text_table.hpp"
#include "analysis/reports/verdict/verdict_report.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string xml(const std::string& text) { return escaped(printable(text)); }

std::string gauge(const std::string& name, std::string_view help, const LabelledValues& values) {
  return metric_text("crosstalk_accept_" + name, help, values);
}

std::string part_gauges(const std::vector<TestedPart>& parts) {
  LabelledValues counts;
  LabelledValues states;
  LabelledValues rates;
  for (const TestedPart& part : parts) {
    ++counts[fmt::format(R"({{kind="{}",state="{}"}})", name_of(part.kind), name_of(part.state))];
    if (part.kind != TestedPart::Kind::link) continue;
    const std::string labels = fmt::format(
        R"({{link="{}",device="{}",port="{}",other_device="{}",other_port="{}"}})",
        label_value(part.name), label_value(part.lower.device), label_value(part.lower.port),
        label_value(part.upper.device), label_value(part.upper.port));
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
  std::map<std::string, std::string> skipped;  // hosts, with the reason
  for (const TestedPart& part : verdict.parts)
    if (part.kind == TestedPart::Kind::host && part.state == TestedPart::State::untested &&
        hosts.contains(part.name) && !errors.contains(part.name))
      skipped[part.name] = part.reason;
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"crosstalk accept\" "
      "tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.1f}\">\n",
      names.size() + verdict.untested.size(), errors.size(),
      skipped.size() + verdict.untested.size(), verdict.seconds);
  const auto add = [&](const std::string& name, const std::string& outcome) {
    text += fmt::format("  <testcase classname=\"crosstalk.accept\" name=\"{}\">{}</testcase>\n",
                        xml(name), outcome);
  };
  for (const std::string& name : names) {
    if (errors.contains(name))
      add(name, fmt::format("<failure message=\"{}\">{}</failure>", xml(errors[name].front()),
                            xml(join(errors[name], "\n"))));
    else if (skipped.contains(name))
      add(name, fmt::format("<skipped message=\"{}\"/>", xml(skipped[name])));
    else
      add(name, "");
  }
  for (const std::string& what : verdict.untested) add(what, "<skipped/>");
  return text + "</testsuite>\n";
}

std::string verdict_prometheus(const Verdict& verdict) {
  LabelledValues findings;
  for (const Finding& finding : verdict.findings)
    for (const std::string& subject :
         finding.subjects.empty() ? std::vector<std::string>{""} : names_of(finding.subjects))
      ++findings[fmt::format(R"({{code="{}",severity="{}",subject="{}"}})", finding.code.name(),
                             name_of(finding.severity), label_value(subject))];
  LabelledValues rates;
  for (const PairRow& pair : verdict.pairs)
    if (pair.is_stream()) {
      double& best = rates[fmt::format(R"({{nic="{}"}})", label_value(verdict.nics[pair.source]))];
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
