#include "analysis/stats/sweeps.hpp"

#include "core/text.hpp"

namespace crosstalk {
namespace {

std::int64_t size_of(const SweepPoint& point) { return point.job->row->size; }

/// The job, its kind of phase where it has two, and what its arm sets apart from its own size.
std::string sweep_name(const ArmSummary& arm, const JobSummary& job, std::string_view kind) {
  std::vector<std::string> parts{job.row->name};
  if (job.together) parts.emplace_back(kind);
  for (const auto setting : split_assignments(arm.name))
    if (setting != "default" && !setting.starts_with("size=") &&
        !setting.starts_with(job.row->name + ".size="))
      parts.emplace_back(setting);
  return join(parts);
}

}  // namespace

std::vector<Sweep> size_sweeps(const Summary& summary) {
  std::vector<Sweep> sweeps;
  std::map<std::string, std::size_t> index;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      job.for_each_kind([&](std::string_view kind, const PhaseSummary& phases) {
        if (!phases.figures) return;
        const auto [entry, is_new] = index.try_emplace(sweep_name(arm, job, kind), sweeps.size());
        if (is_new) sweeps.push_back({entry->first});
        sweeps[entry->second].points.push_back({&job, &*phases.figures});
      });
  for (Sweep& sweep : sweeps) std::ranges::stable_sort(sweep.points, {}, size_of);
  return sweeps;
}

bool is_drawable(const Sweep& sweep) {
  const auto first = std::ranges::upper_bound(sweep.points, 0, {}, size_of);
  return first != sweep.points.end() && size_of(*first) < size_of(sweep.points.back());
}

}  // namespace crosstalk
