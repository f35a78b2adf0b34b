#include "analysis/reports/counter_tables.hpp"
#include "analysis/reports/reports.hpp"
#include "analysis/reports/summary_text.hpp"

namespace crosstalk {

std::string text_report(const Summary& summary) {
  return text_page(answer_sentences(summary),
                   '\n' + describe_setting(summary) + '\n' + as_text(figures_table(summary)) +
                       as_text(traffic_table(summary)) + as_text(gpu_table(summary)) +
                       as_text(counted_events_table(summary)),
                   summary.findings);
}

}  // namespace crosstalk
