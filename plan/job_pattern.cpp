#include "plan/job_pattern.hpp"

#include <map>

#include "core/text.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {
namespace {

/// `auto` is for a job whose rails are each under one leaf, and which would otherwise use no spine.
bool crosses_rails(const Job& job, const JobSettings& settings, const std::vector<int>& host,
                   const ArmContext& context) {
  const auto parse = [&](std::string_view text) {
    if (lower(trim(text)) != "auto") {
      if (parse_boolean(text) && !job.pattern->needs_equal_hosts)
        throw InputError("{} has no ring on each rail", job.pattern->name);
      return parse_boolean(text);
    }
    const Location& first = context.locations[host.front()];
    const Location& last = context.locations[host.back()];
    return job.pattern->needs_equal_hosts && first.leaf != last.leaf &&
           count_distinct(locations_of(job.ranks, context.locations), &Location::rack) == 1 &&
           Routes(*context.cluster.fabric).hops(first.nic, last.nic);
  };
  return settings.own.get("cross_rails", parse).value_or(false);
}

}  // namespace

std::vector<std::vector<int>> by_host(const std::vector<int>& ranks, const ArmContext& context) {
  std::map<int, std::size_t> places;
  std::vector<std::vector<int>> hosts;
  for (const int rank : ranks) {
    const auto [place, is_new] = places.emplace(context.locations[rank].host, hosts.size());
    if (is_new) hosts.emplace_back();
    hosts[place->second].push_back(rank);
  }
  for (std::vector<int>& host : hosts)
    std::ranges::stable_sort(host, {}, [&](int rank) { return context.locations[rank].rail; });
  return hosts;
}

const Pattern& pattern_of(const JobSettings& settings, bool has_rails) {
  const auto find = [&](std::string_view name) {
    if (lower(trim(name)) != "allreduce") return &find_pattern(name);
    return &find_pattern(has_rails ? "rail-allreduce" : "ring-allreduce");
  };
  const auto pattern = settings.own.get("pattern", find);
  if (!pattern)
    throw InputError(R"({}: this job has no pattern; add one, such as pattern = "ring-allreduce")",
                     settings.origin);
  return **pattern;
}

void resolve_pattern(Job& job, const JobSettings& settings, const ArmContext& context) {
  const auto hosts = by_host(job.ranks, context);
  const auto odd_host = std::ranges::find_if(
      hosts, [&](const auto& host) { return host.size() != hosts.front().size(); });
  const bool has_rails =
      hosts.size() > 1 && odd_host == hosts.end() &&
      count_distinct(locations_of(hosts.front(), context.locations), &Location::nic) > 1;
  job.pattern = &pattern_of(settings, has_rails);
  const bool crosses = crosses_rails(job, settings, hosts.front(), context);
  if (!job.pattern->needs_equal_hosts) return;
  const auto name_of_host = [&](const std::vector<int>& host) {
    return context.cluster.hosts[context.locations[host.front()].host];
  };
  if (odd_host != hosts.end())
    throw InputError(
        "{}: {} needs the same number of ranks on each host, but job {} has {} on {} and {} on {}; "
        "use whole hosts",
        settings.origin, job.pattern->name, job.name, hosts.front().size(),
        name_of_host(hosts.front()), odd_host->size(), name_of_host(*odd_host));
  job.workload.rails = static_cast<int>(hosts.front().size());
  job.ranks.clear();
  for (std::size_t host = 0; host < hosts.size(); ++host)
    for (std::size_t place = 0; place < hosts[host].size(); ++place)
      job.ranks.push_back(hosts[host][(place + (crosses ? host : 0)) % hosts[host].size()]);
}

}  // namespace crosstalk
