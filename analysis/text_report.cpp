#include "analysis/counter_tables.hpp"
#include "analysis/reports.hpp"
#include "analysis/wording.hpp"

namespace crosstalk {

std::string text_report(const Summary& summary) {
  std::string text;
  for (const std::string& sentence : answer_sentences(summary)) text += sentence + '\n';
  text += '\n' + describe_setting(summary) + '\n';
  text += as_text(figures_table(summary)) + as_text(traffic_table(summary)) +
          as_text(counted_events_table(summary));
  if (!summary.findings.empty()) text += '\n';
  for (const Finding& finding : summary.findings) text += format_finding(finding) + '\n';
  return printable(text);
}

}  // namespace crosstalk
