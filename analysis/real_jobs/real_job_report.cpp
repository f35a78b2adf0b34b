#include "analysis/real_jobs/real_job_report.hpp"

#include "analysis/render/page.hpp"
#include "core/error.hpp"

namespace crosstalk {

std::string RealJobReport::text() const {
  std::string body;
  for (const TextTable& table : tables) body += as_text(table);
  return text_page(answer, body, findings);
}

std::string RealJobReport::page() const {
  ChartsFirst lists;
  lists.add(findings);
  for (const TextTable& table : tables) lists.add(table);
  return whole_page(answer, lists.around(charts));
}

RealJobReport report_real_jobs(const RecordReader& record) {
  const std::string observer = record.header().fact(observer_key);
  if (observer == watch_observer) return report_watch(record);
  if (observer == inspector_observer) return report_inspector(record);
  throw InputError("{} is from {}, which this program does not know; use a newer Crosstalk",
                   record.path().string(), observer);
}

}  // namespace crosstalk
