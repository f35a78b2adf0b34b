#include "bench/bootstrap/site.hpp"

#include <sched.h>

#include <map>

#include "bench/bootstrap/launch.hpp"
#include "bench/host/machine.hpp"
#include "bench/setup/nic_choice.hpp"
#include "bench/transports/registry.hpp"
#include "core/environment.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string own_setting(std::string given, const char* variable) {
  return given.empty() ? environment_value(variable).value_or("") : std::move(given);
}

/// Rank 0's value, since a launcher need not pass the environment on to other hosts.
std::string shared_setting(const Group& world, std::string given, const char* variable) {
  given = own_setting(std::move(given), variable);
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

/// The median's, since one NIC that is down or slow says nothing of the others.
void find_link_rate(Site& site) {
  std::vector<Rate> rates =
      site.world.allgather(site.nic.is_up ? site.nic.rate.value_or(Rate{}) : Rate{});
  std::erase(rates, Rate{});
  std::ranges::sort(rates);
  if (!rates.empty()) site.cluster.link_rate = rates[(rates.size() - 1) / 2];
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

RankRow own_row(const Site& site) {
  RankRow row{.nic = site.nic.name,
              .address = site.nic.address ? site.nic.address->text() : "",
              .has_core = site.has_core,
              .numa_node = numa_node_of(allowed_cpus())};
  if (site.nic.rdma) {
    row.rdma_device = site.nic.rdma->device;
    row.rdma_port = site.nic.rdma->number;
  }
  if (!site.gpu.pci.empty()) row.gpu = site.gpu.pci;
  return row;
}

void describe_ranks(Site& site) {
  const RankRow own = own_row(site);
  site.ranks.resize(site.world.size());
  for (int rank = 0; rank < site.world.size(); ++rank)
    site.ranks[rank].host = site.cluster.hosts[site.cluster.host_of_rank[rank]];
  const auto share_value = [&](auto RankRow::*field) {
    auto row = site.ranks.begin();
    for (const auto& value : site.world.allgather(std::array{own.*field})) *row++.*field = value[0];
  };
  const auto share_text = [&](auto RankRow::*field) {
    auto row = site.ranks.begin();
    for (auto& text :
         site.world.allgather_text(std::optional<std::string>(own.*field).value_or(""))) {
      if (!text.empty()) *row.*field = std::move(text);
      ++row;
    }
  };
  share_text(&RankRow::nic);
  share_text(&RankRow::address);
  share_text(&RankRow::rdma_device);
  share_text(&RankRow::gpu);
  share_value(&RankRow::has_core);
  share_value(&RankRow::rdma_port);
  share_value(&RankRow::numa_node);
}

}  // namespace

std::string Site::describe(int rank) const {
  return fmt::format("rank {} on {} ({})", rank, ranks[rank].host, ranks[rank].nic_label());
}

Site survey_site(const Group& world, std::string nics, std::string fabric) {
  Site site{.world = world,
            .host = world.split_by_host(),
            .emulated = !shared_setting(world, "", lab_variable).empty(),
            .fabric = shared_setting(world, std::move(fabric), fabric_variable)};
  find_hosts(site);
  site.gpu = find_gpu(site.host.rank());
  // Hosts that name their NICs differently may each be given a list of their own.
  const std::string own_nics = own_setting(std::move(nics), nic_variable);
  const std::string first_nics = shared_setting(world, own_nics, nic_variable);
  assign_nic(site, own_nics.empty() ? first_nics : own_nics);
  find_link_rate(site);
  offer_transports(site);
  site.has_core = has_own_core(site.machine());
  describe_ranks(site);
  return site;
}

}  // namespace crosstalk
