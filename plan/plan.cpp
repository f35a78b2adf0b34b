#include "plan/plan.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "patterns/rail_routing.hpp"
#include "patterns/skip_in_host.hpp"

namespace crosstalk {

Schedule Job::schedule(int position) const {
  const auto direct = [&](int each) { return pattern->schedule(workload, each); };
  return rails ? route_by_rail(*rails, direct, position, workload.has_few_copies)
               : direct(position);
}

void Job::skip_in_host(const std::vector<int>& host_of_rank) {
  in_host = InHost::skip;
  workload.has_few_copies = true;
  hosts.resize(ranks.size());
  std::ranges::transform(ranks, hosts.begin(), [&](int rank) { return host_of_rank[rank]; });
}

Schedule Job::timed_schedule(int position) const {
  if (!skips_in_host()) return schedule(position);
  return without_in_host_data(schedule(position),
                              [&](int peer) { return hosts[peer] == hosts[position]; });
}

std::string describe_work(std::string_view pattern, std::int64_t ranks, Bytes size,
                          Duration compute, Duration jitter, bool reduces) {
  return fmt::format("{}, {} ranks, {} bytes, compute {}±{} ns{}", pattern, ranks, size,
                     compute.count(), jitter.count(), reduces ? ", reducing" : "");
}

std::string Job::work() const {
  std::string text =
      describe_work(pattern->name, workload.ranks, workload.size, compute, jitter, reduce);
  for (const Dimension& dimension : workload.dimensions)
    if (dimension.degree > 1)
      text += fmt::format(", {} {} of {} bytes {} times", dimension.name, dimension.degree,
                          dimension.size, dimension.repeats);
  if (has_graph()) text += fmt::format(", steps {:016x}", workload.graph->digest().bits());
  if (skips_in_host()) text += ", between hosts only";
  if (!workload.matrix) return text;
  Seed digest;
  for (const Message& message : *workload.matrix)
    digest = digest.with(message.source).with(message.destination).with(message.bytes);
  return fmt::format("{}, matrix {:016x}", text, digest.bits());
}

bool Arm::has_steering() const {
  return std::ranges::any_of(jobs, [](const Job& job) { return is_steered(job.transport.paths); });
}

}  // namespace crosstalk
