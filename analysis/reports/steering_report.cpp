#include "analysis/reports/steering_report.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/error.hpp"
#include "core/text.hpp"
#include "steer/steering_table.hpp"

namespace crosstalk {
namespace {

int arm_to_steer_by(const Summary& summary, const std::string& name) {
  std::vector<std::string> names;
  names.reserve(summary.arms.size());
  for (const ArmSummary& arm : summary.arms) names.push_back(arm.name);
  const auto found = name.empty() ? names.end() - 1 : std::ranges::find(names, name);
  if (found == names.end()) refuse_unknown("arm", name, names);
  return static_cast<int>(found - names.begin());
}

/// Of those in which most jobs were timed, by the product of their times, so that a slow job counts
/// no more than a fast one.
int fastest_phase(const Summary& summary, int arm) {
  const Measurements& run = summary.run;
  std::optional<std::tuple<int, double, int>> best;
  for (int phase = 0; phase < std::ssize(run.phases); ++phase) {
    const auto& jobs = run.trials[phase];
    if (run.phases[phase].arm != arm || jobs.size() != summary.arms[arm].jobs.size()) continue;
    int untimed = 0;
    double logarithm = 0;
    for (const auto& [row, trial] : jobs) {
      if (trial.has_mean() && !trial.window.starved)
        logarithm += std::log(trial.mean_s);
      else
        ++untimed;
    }
    if (const std::tuple own(untimed, logarithm, phase); !best || own < *best) best = own;
  }
  if (!best)
    throw InputError("the record has no phase in which all of {} ran", summary.arms[arm].name);
  return std::get<2>(*best);
}

SteeredFlow steered_flow(const RecordHeader& header, const FlowRow& flow) {
  const JobRow& job = header.jobs.at(flow.job);
  if (flow.destination < 0)
    throw InputError("the record has only sums of {}'s flows; run again with a larger max_rows",
                     job.name);
  const RankRow& source = header.ranks.at(flow.source);
  const RankRow& destination = header.ranks.at(flow.destination);
  if (!flow.flow_label || flow.path_bits)
    throw InputError(
        "{} set no flow labels, which takes verbs on RoCE, and paths other than native", job.name);
  if (!source.gid || !destination.gid)
    throw InputError("the record does not have its ports' GIDs; run again");
  if (flow.gid_index != source.gid_index)
    throw InputError(
        "the record has the address of GID {}, and {} used GID {}; choose it with --nic or "
        "NCCL_IB_GID_INDEX",
        source.gid_index.value_or(-1), job.name, flow.gid_index.value_or(-1));
  return {source.host,
          destination.host,
          {{parse_gid(*source.gid), parse_gid(*destination.gid)},
           static_cast<std::uint32_t>(*flow.flow_label),
           static_cast<std::int16_t>(job.traffic_class.value_or(SteeringEntry::unchanged)),
           static_cast<std::int16_t>(job.service_level.value_or(SteeringEntry::unchanged))}};
}

}  // namespace

std::string steering_report(const RecordReader& record, const Summary& summary,
                            const std::string& arm_name) {
  const int arm = arm_to_steer_by(summary, arm_name);
  const ArmSummary& chosen = summary.arms[arm];
  if (chosen.steering_failed())
    throw InputError(
        "steering failed in {}, so its flow labels would not choose a real job's paths either",
        chosen.name);
  const int phase = fastest_phase(summary, arm);
  std::vector<SteeredFlow> flows;
  record.scan<FlowRow>([&](const FlowRow& flow) {
    if (flow.phase == phase && flow.through_nic.value_or(true) && flow.bytes > 0)
      flows.push_back(steered_flow(summary.run.header, flow));
  });
  if (flows.empty()) throw InputError("no flow of {} crossed the fabric", chosen.name);
  return steering_table_text(
      flows, fmt::format("For `crosstalk steer`: trial {} of the arm {}, {} on {}.",
                         summary.run.phases[phase].trial + 1, chosen.name, summary.run.origin(),
                         summary.run.header.fact("started")));
}

}  // namespace crosstalk
