#include "analysis/stats/causes/cure_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "plan/resolve_transport.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {
namespace {

constexpr double least_cure = 0.05;

/// 1 for a gain and -1 for a loss, unless an interval shows that it may be chance.
int sign_of_gain(const JobSummary& job) {
  if (!job.gain || job.row->background || std::abs(job.gain->value) < least_cure) return 0;
  const Interval range = job.gain->ci95.value_or(Interval{job.gain->value, job.gain->value});
  return range.low > 0 ? 1 : range.high < 0 ? -1 : 0;
}

std::string nccl_variables(const JobRow& before, const JobRow& after) {
  constexpr int most_qps = 128;
  std::vector<std::string> variables;
  if (const int qps = after.flows * after.qps.value_or(1);
      qps != before.flows * before.qps.value_or(1))
    variables.push_back(fmt::format("NCCL_IB_QPS_PER_CONNECTION={}{}", std::min(qps, most_qps),
                                    qps > 1 ? " NCCL_IB_SPLIT_DATA_ON_QPS=1" : ""));
  if (after.traffic_class != before.traffic_class)
    variables.push_back(fmt::format("NCCL_IB_TC={}", after.traffic_class.value_or(0)));
  if (after.service_level != before.service_level)
    variables.push_back(fmt::format("NCCL_IB_SL={}", after.service_level.value_or(0)));
  if ((after.routing == "rail") != (before.routing == "rail"))
    variables.push_back(fmt::format("NCCL_PXN_DISABLE={:d}", after.routing != "rail"));
  return join(variables, " ");
}

std::string advice_on_paths(const Summary& summary, const JobRow& after) {
  const Paths paths = parse_paths(after.paths);
  const bool has_labels = parse_protocol(after.protocol.value_or("")) == Protocol::rdma &&
                          std::ranges::all_of(summary.run.header.ranks, [](const RankRow& rank) {
                            return rank.gid.has_value();
                          });
  if (paths == Paths::spray || !is_steered(paths) || !has_labels)
    return fmt::format("No NCCL variable or Slurm option gives these paths ({}).", after.paths);
  return fmt::format(
      "No NCCL variable chooses paths: run it under `crosstalk steer`, with a table from "
      "`crosstalk report --steering-out FILE --steering-arm '{}'`.",
      summary.arms[after.arm].name);
}

std::string advice_for(const Summary& summary, const ArmSummary& arm) {
  std::map<std::string, std::vector<std::string>> jobs_by_variables;
  std::set<std::string> sentences;
  for (const JobSummary& job : arm.jobs)
    for (const JobSummary& base : summary.arms.front().jobs) {
      const JobRow& before = *base.row;
      const JobRow& after = *job.row;
      if (before.name != after.name) continue;
      if (const std::string variables = nccl_variables(before, after); !variables.empty())
        jobs_by_variables[variables].push_back(after.name);
      if (after.paths != before.paths) sentences.insert(advice_on_paths(summary, after));
      if (after.ranks != before.ranks)
        sentences.emplace(
            "Write this placement with `crosstalk plan --hostfile FILE`, and launch with "
            "SLURM_HOSTFILE=FILE srun --distribution=arbitrary.");
    }
  std::vector<std::string> all;
  all.reserve(jobs_by_variables.size() + sentences.size());
  for (const auto& [variables, jobs] : jobs_by_variables)
    all.push_back(
        fmt::format("For a real job in place of {}, set {}.", join(jobs, " or "), variables));
  all.insert(all.end(), sentences.begin(), sentences.end());
  return all.empty() ? "No NCCL variable or Slurm option does the same for a real job."
                     : join(all, " ");
}

}  // namespace

std::optional<Finding> find_cure(const Summary& summary) {
  const JobSummary* best = nullptr;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      if (sign_of_gain(job) > 0 && (best == nullptr || job.gain->value > best->gain->value))
        best = &job;
  if (best == nullptr) return std::nullopt;
  const ArmSummary& arm = summary.arms[best->row->arm];
  std::string losses;
  for (const JobSummary& job : arm.jobs)
    if (sign_of_gain(job) < 0)
      losses += fmt::format(", and {} loses {:.0f}%", job.row->name, -100 * job.gain->value);
  return Finding{codes::cure,
                 Severity::info,
                 {Subject::of_job(best->row->name)},
                 fmt::format("With {}, {} gains {:.0f}%{}{}.", arm.name, best->row->name,
                             100 * best->gain->value, losses,
                             best->gain->ci95 ? "" : ", from too few trials for an interval"),
                 advice_for(summary, arm),
                 {{"gain", best->gain->value}}};
}

}  // namespace crosstalk
