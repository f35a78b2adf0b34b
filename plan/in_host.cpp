#include "plan/in_host.hpp"

#include <array>
#include <set>

#include "core/text.hpp"

namespace crosstalk {
namespace {

/// One core both copies and drives the NIC, so the copies hold it up before they take as long.
constexpr double telling_share = 0.8;

struct NamedInHost {
  std::string_view name;
  InHost in_host;
};
constexpr auto in_host_modes = std::to_array<NamedInHost>(
    {{"copy", InHost::copy}, {"skip", InHost::skip}, {"auto", InHost::automatic}});

bool is_on_one_host(const Job& job, const Cluster& cluster) {
  const auto host_of = [&](int rank) { return cluster.host_of_rank[rank]; };
  return std::ranges::count(job.ranks, host_of(job.ranks.front()), host_of) == job.workload.ranks;
}

/// Against the NICs and not the whole fabric, so that placement and paths do not change it.
bool would_set_pace(const Job& job, int row, const Cluster& cluster, const Conditions& conditions,
                    const std::vector<Location>& locations) {
  const Demand demand = job.pattern->demand(job.workload);
  const Footprint footprint =
      footprint_of({demand, locations_of(job.ranks, locations), job.rails.get()});
  if (footprint.host.bytes == 0) return false;
  const double wire_s = std::max(
      static_cast<double>(footprint.busiest_direction) / cluster.link_rate->bytes_per_second(),
      job.ideal_s());
  return copies_set_pace(job, footprint.busiest_in_host, conditions.in_host_rate(row, cluster),
                         wire_s) ||
         launches_set_pace(conditions.copy_launches_s(row), wire_s);
}

}  // namespace

void resolve_in_host(Job& job, const Settings& settings, const Cluster& cluster) {
  const auto parse = [&](std::string_view text) {
    const InHost mode = find_named(in_host_modes, "in_host mode", text).in_host;
    if (mode != InHost::skip) return job.pattern->is_opaque() ? InHost::copy : mode;
    if (job.pattern->is_opaque())
      throw InputError(R"({} is one library call, which cannot skip a stage; use "copy" or "auto")",
                       job.pattern->name);
    if (is_on_one_host(job, cluster))
      throw InputError(R"(job {} is on one host, so nothing would be left; use "copy" or "auto")",
                       job.name);
    return mode;
  };
  job.in_host = settings.get("in_host", parse).value_or(InHost::copy);
  job.workload.has_few_copies = job.transport.memory != Memory::host;
  if (job.in_host == InHost::skip) job.skip_in_host(cluster.host_of_rank);
}

bool copies_set_pace(const Job& job, Bytes in_host, std::optional<Rate> rate, double wire_s) {
  const double share = job.transport.memory == Memory::cuda ? 1 : telling_share;
  return rate && static_cast<double>(in_host) / rate->bytes_per_second() > share * wire_s;
}

bool launches_set_pace(double launches_s, double wire_s) {
  return launches_s > telling_share * wire_s;
}

std::vector<int> jobs_to_skip(const Plan& plan, const Cluster& cluster,
                              const Conditions& conditions) {
  const auto is_open = [](const Job& job) { return job.in_host == InHost::automatic; };
  if (!cluster.link_rate || !plan.any_job(is_open)) return {};
  const std::vector<Location> locations =
      locate_ranks(cluster.fabric.get(), cluster.host_of_rank, cluster.nic_of_rank);
  std::vector<std::pair<int, std::string>> open;
  std::set<std::string> held_up;
  std::set<std::string> on_one_host;
  for (int row = 0; const Arm& arm : plan.arms)
    for (const Job& job : arm.jobs) {
      if (is_open(job)) {
        const std::string& work = open.emplace_back(row, job.name + ' ' + job.work()).second;
        if (is_on_one_host(job, cluster)) on_one_host.insert(work);
        if (!held_up.contains(work) && would_set_pace(job, row, cluster, conditions, locations))
          held_up.insert(work);
      }
      ++row;
    }
  // A job skips in all arms or in none, so that they can be compared.
  std::vector<int> rows;
  for (const auto& [row, work] : open)
    if (held_up.contains(work) && !on_one_host.contains(work)) rows.push_back(row);
  return rows;
}

void skip_in_host(Plan& plan, const Cluster& cluster, const std::vector<int>& rows) {
  for (int row = 0; Arm & arm : plan.arms)
    for (Job& job : arm.jobs)
      if (std::ranges::binary_search(rows, row++) && job.in_host == InHost::automatic)
        job.skip_in_host(cluster.host_of_rank);
}

}  // namespace crosstalk
