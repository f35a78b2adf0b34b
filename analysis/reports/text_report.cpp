#include "analysis/reports/counter_tables.hpp"
#include "analysis/reports/imported_text.hpp"
#include "analysis/reports/job_tables.hpp"
#include "analysis/reports/reports.hpp"
#include "analysis/reports/step_tables.hpp"
#include "analysis/reports/summary_text.hpp"
#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "analysis/reports/verdict/verdict_parts.hpp"
#include "analysis/reports/verdict/verdict_report.hpp"

namespace crosstalk {

std::string text_report(const Summary& summary) {
  const std::string body = '\n' + describe_setting(summary) + '\n' +
                           as_text(figures_table(summary)) + as_text(cdf_table(summary)) +
                           as_text(traffic_table(summary)) + as_text(exposure_table(summary)) +
                           as_text(timeline_table(summary)) + as_text(gpu_table(summary)) +
                           as_text(counted_events_table(summary));
  const auto verdict = recorded_verdict(summary.run.header);
  if (!verdict) return text_page(answer_sentences(summary), body, summary.findings);
  const std::vector<std::string> results = result_sentences(summary);
  return verdict_text(*verdict) + (results.empty() ? "" : "\n") +
         text_page(results, body, findings_beyond(*verdict, summary.findings));
}

}  // namespace crosstalk
