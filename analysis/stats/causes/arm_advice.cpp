#include "analysis/stats/causes/arm_advice.hpp"

#include <fmt/format.h>

#include "plan/transport_options.hpp"

namespace crosstalk {
namespace {

/// The same job in the other arm that passes `test` and slows it least. Null if there is none.
template <class Test>
const JobSummary* least_slowed(const Summary& summary, const JobSummary& job, Test test) {
  const JobSummary* best = nullptr;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& other : arm.jobs)
      if (&other != &job && other.row->name == job.row->name && other.row->work == job.row->work &&
          other.slowdown && !arm.steering_failed() && test(*other.row) &&
          (best == nullptr || other.together->figures->mean < best->together->figures->mean))
        best = &other;
  return best;
}

/// It wins back half of the time that the job lost.
bool cures(const JobSummary* other, const JobSummary& job) {
  return other != nullptr && 2 * other->together->figures->mean <
                                 job.together->figures->mean + job.alone->figures->mean;
}

}  // namespace

void advise_from_arms(Finding& cause, const Summary& summary, const JobSummary& job) {
  const auto outcome = [&](const JobSummary& other) {
    return fmt::format(
        "with {} it takes {} together, against {}", summary.arms[other.row->arm].name,
        format_seconds(other.together->figures->mean), format_seconds(job.together->figures->mean));
  };
  const JobSummary* apart = least_slowed(summary, job, [](const JobRow& row) {
    return row.paths == name_of(Paths::disjoint) || row.paths == name_of(Paths::spray);
  });
  const JobSummary* own_class = least_slowed(summary, job, [&](const JobRow& row) {
    return std::ranges::none_of(summary.arms[row.arm].jobs, [&](const JobSummary& rival) {
      return rival.row != &row && rival.row->traffic_class == row.traffic_class &&
             rival.row->service_level == row.service_level;
    });
  });

  if (const auto free = cause.evidence.find("free_path"); free != cause.evidence.end()) {
    // No one flow need have a free path for several to move apart.
    const bool has_way_out = free->second > 0 || cures(apart, job);
    cause.summary += free->second > 0 ? ", though a free path existed"
                     : has_way_out    ? ", though other paths avoid it"
                                      : ", and no path was free";
    cause.advice = has_way_out && apart == nullptr && job.row->paths != name_of(Paths::disjoint)
                       ? "Measure the gain of collision-free paths: --compare paths=hash,disjoint"
                   : own_class == nullptr
                       ? "Place the jobs under different leaves, or put one in a higher-priority "
                         "traffic class."
                       : "Place the jobs under different leaves.";
  }
  if (cause.code == codes::pause_spreading && own_class != nullptr)
    cause.advice = fmt::format(
        "Its own traffic class does not cure it: {}. Check that the switches queue the classes "
        "apart, and ECN for the job that causes the pauses.",
        outcome(*own_class));
  if (const JobSummary* best = least_slowed(summary, job, [](const JobRow&) { return true; });
      cures(best, job))
    cause.advice = fmt::format("This run has a cure: {}.", outcome(*best));
}

}  // namespace crosstalk
