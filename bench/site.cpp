#include "bench/site.hpp"

#include <sched.h>

#include <map>

#include "bench/host/machine.hpp"
#include "bench/mpi/launch.hpp"
#include "bench/transports/registry.hpp"
#include "core/environment.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Rank 0's value, since a launcher need not pass the environment on to other hosts.
std::string shared_setting(const Group& world, std::string given, const char* variable) {
  if (given.empty()) given = environment_value(variable).value_or("");
  world.broadcast(given);
  return given;
}

void find_hosts(Site& site) {
  const auto names = site.world.allgather_text(site.host.is_first() ? host_name() : "");
  std::map<int, int> host_by_first_rank;
  for (const int first : site.world.allgather(static_cast<int>(site.host.min(site.world.rank())))) {
    const auto [entry, is_new] = host_by_first_rank.emplace(first, site.cluster.hosts.size());
    if (is_new) site.cluster.hosts.push_back(names[first]);
    site.cluster.host_of_rank.push_back(entry->second);
  }
}

void assign_nic(Site& site, const std::string& list) {
  site.nic_was_chosen = list.empty();
  all_or_none(site.world, [&] {
    const auto names = split(list, ',');
    site.nic = located("--nic, on " + host_name(), [&] {
      return list.empty()
                 ? choose_nic(list_nics(), site.cluster.hosts.size() == 1)
                 : find_nic(list_nics(), std::string(names[site.host.rank() % names.size()]));
    });
  });
}

void find_link_rate(Site& site) {
  const double own = site.nic.rate.value_or(Rate{}).bits_per_second;
  if (const auto slowest = site.world.min(static_cast<std::int64_t>(own)); slowest > 0)
    site.cluster.link_rate = Rate{static_cast<double>(slowest)};
}

/// Each rank spreads a load of 1 over its CPUs, and has a core if they are not overloaded.
bool has_own_core(const Group& machine) {
  const std::vector<int> cpus = allowed_cpus();
  const auto share = 1 / static_cast<double>(cpus.size());
  std::vector<double> load(CPU_SETSIZE);
  for (const int cpu : cpus) load[cpu] = share;
  machine.sum(load);
  double mean_load = 0;
  for (const int cpu : cpus) mean_load += load[cpu] * share;
  return mean_load < 1.001;
}

void describe_ranks(Site& site) {
  const auto nics = site.world.allgather_text(site.nic.name);
  const auto addresses =
      site.world.allgather_text(site.nic.address ? site.nic.address->text() : "");
  const auto cores = site.world.allgather(static_cast<int>(site.has_core));
  for (int rank = 0; rank < site.world.size(); ++rank)
    site.ranks.push_back({site.cluster.hosts[site.cluster.host_of_rank[rank]], nics[rank],
                          addresses[rank], cores[rank] != 0});
}

}  // namespace

Site survey_site(const Group& world, std::string nics, std::string fabric) {
  Site site{.world = world,
            .host = world.split_by_host(),
            .emulated = !shared_setting(world, "", lab_variable).empty(),
            .fabric = shared_setting(world, std::move(fabric), fabric_variable)};
  find_hosts(site);
  assign_nic(site, shared_setting(world, std::move(nics), nic_variable));
  find_link_rate(site);
  offer_transports(site.cluster, !site.emulated && world.max(has_rdma_device() ? 1 : 0) != 0);
  site.has_core = has_own_core(site.machine());
  describe_ranks(site);
  return site;
}

}  // namespace crosstalk
