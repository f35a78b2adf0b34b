#include "analysis/simulation/calibration.hpp"

#include <algorithm>
#include <boost/math/statistics/linear_regression.hpp>

#include "analysis/stats/recorded_fabric.hpp"
#include "analysis/stats/summary.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {
namespace {

/// Between the partners of a pingpong: by the fabric, or else under one switch.
int links_between(const RecordHeader& header, const std::vector<int>& ranks) {
  const auto fabric = recorded_fabric(header);
  const auto from = header.ranks[ranks.front()].fabric_nic;
  const auto to = header.ranks[ranks[ranks.size() / 2]].fabric_nic;
  if (!fabric || std::min(from, to) < 0 || std::max(from, to) >= fabric->nic_count()) return 2;
  return std::max(Routes(*fabric).hops(*from, *to).value_or(2), 1);
}

}  // namespace

Calibration calibrate(const RecordReader& record) {
  const Measurements run = read_measurements(record);
  const Summary summary = summarize(run);
  Calibration fitted{.run_id = record.run_id()};
  std::map<std::string, std::map<std::int64_t, const JobSummary*>> by_size;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      if ((job.row->pattern == "pingpong" || job.row->pattern == "incast") &&
          job.row->compute_ns == 0 && job.alone && job.alone->has_distribution()) {
        by_size[job.row->pattern][job.row->size] = &job;
        fitted.arms.push_back(arm.name);
      }
  const auto link_bps = to_real(run.header.fact("link_rate_bps"));
  if (by_size["pingpong"].empty() || by_size["incast"].size() < 3 || !link_bps)
    throw InputError(
        "it needs a pingpong, three sizes of incast and a link rate; record it with `crosstalk run "
        "calibration`");

  const JobSummary& ping = *by_size["pingpong"].begin()->second;
  const JobSummary& smallest = *by_size["incast"].begin()->second;
  const auto senders = static_cast<double>(smallest.ranks->size() - 1);
  const double round_trip = *ping.alone->figures->p50;
  fitted.link_latency_s = round_trip / 2 / links_between(run.header, *ping.ranks);
  // The smallest incast is a round trip too, with a message in and an answer out for each sender.
  fitted.overhead_s =
      std::max(*smallest.alone->figures->p50 - round_trip, 0.0) / std::max(senders - 1, 1.0);

  std::vector<double> bytes;
  std::vector<double> times;
  for (const auto& [size, job] : by_size["incast"]) {
    if (job == &smallest) continue;
    bytes.push_back(static_cast<double>(size) * static_cast<double>(job->ranks->size() - 1));
    times.push_back(job->alone->figures->mean);
  }
  fitted.efficiency =
      8 / boost::math::statistics::simple_ordinary_least_squares(bytes, times).second / *link_bps;
  if (!(fitted.efficiency > 0 && fitted.efficiency < 1.05))
    throw InputError(
        "its incast ran at {:.2f} times the link rate, so it crossed no link; launch one rank on "
        "each host",
        fitted.efficiency);
  return fitted;
}

}  // namespace crosstalk
