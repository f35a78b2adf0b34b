#include "watch/watcher.hpp"

#include "core/text.hpp"
#include "watch/job_signs.hpp"
#include "watch/port_signs.hpp"

namespace crosstalk {
namespace {

/// Keep-alives and monitoring stay far below a thousandth of a link.
double idle_bps_of(const RecordHeader& header) {
  return to_real(header.fact("link_rate_bps")).value_or(1e9) / 1000;
}

}  // namespace

Watcher::Watcher(const RecordHeader& header)
    : ports_(header), jobs_(ports_.ports(), idle_bps_of(header)) {}

std::vector<AlertChange> Watcher::close_span() {
  ports_.close_span();
  jobs_.close_span();
  std::vector<Sign> signs = signs_at_ports(ports_.ports());
  std::ranges::move(signs_in_jobs(jobs_.jobs()), std::back_inserter(signs));
  return board_.update(std::move(signs));
}

std::vector<JobRateRow> Watcher::job_rates() const {
  std::vector<JobRateRow> rows;
  for (const auto& [name, job] : jobs_.jobs()) rows.push_back(job.rates);
  return rows;
}

}  // namespace crosstalk
