#include "bench/bootstrap/rank_context.hpp"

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
std::string shared_setting(const Communicator& world, std::string given, const char* variable) {
  given = own_setting(std::move(given), variable);
  world.broadcast(given);
  return given;
}

void find_hosts(RankContext& context) {
  const auto names = context.world.allgather_text(context.host.is_first() ? host_name() : "");
  std::map<int, int> host_by_first_rank;
  for (const int first :
       context.world.allgather(static_cast<int>(context.host.min(context.world.rank())))) {
    const auto [entry, is_new] = host_by_first_rank.emplace(first, context.cluster.hosts.size());
    if (is_new) context.cluster.hosts.push_back(names[first]);
    context.cluster.host_of_rank.push_back(entry->second);
  }
}

/// The median's, since one NIC that is down or slow says nothing of the others.
void find_link_rate(RankContext& context) {
  std::vector<Rate> rates =
      context.world.allgather(context.nic.is_up ? context.nic.rate.value_or(Rate{}) : Rate{});
  std::erase(rates, Rate{});
  std::ranges::sort(rates);
  if (!rates.empty()) context.cluster.link_rate = rates[(rates.size() - 1) / 2];
}

/// Each rank spreads a load of 1 over its CPUs, and has a core if they are not overloaded.
bool has_own_core(const Communicator& machine) {
  const std::vector<int> cpus = allowed_cpus();
  const auto share = 1 / static_cast<double>(cpus.size());
  std::vector<double> load(CPU_SETSIZE);
  for (const int cpu : cpus) load[cpu] = share;
  machine.sum(load);
  double mean_load = 0;
  for (const int cpu : cpus) mean_load += load[cpu] * share;
  return mean_load < 1.001;
}

RankRow own_row(const RankContext& context) {
  RankRow row{.nic = context.nic.name,
              .address = context.nic.address ? context.nic.address->text() : "",
              .has_core = context.has_core,
              .numa_node = numa_node_of(allowed_cpus())};
  if (context.nic.rdma) {
    row.rdma_device = context.nic.rdma->device;
    row.rdma_port = context.nic.rdma->number;
  }
  if (!context.gpu.pci.empty()) row.gpu = context.gpu.pci;
  return row;
}

void describe_ranks(RankContext& context) {
  const RankRow own = own_row(context);
  context.ranks.resize(context.world.size());
  for (int rank = 0; rank < context.world.size(); ++rank)
    context.ranks[rank].host = context.cluster.hosts[context.cluster.host_of_rank[rank]];
  const auto share_value = [&](auto RankRow::*field) {
    auto row = context.ranks.begin();
    for (const auto& value : context.world.allgather(std::array{own.*field}))
      *row++.*field = value[0];
  };
  const auto share_text = [&](auto RankRow::*field) {
    auto row = context.ranks.begin();
    for (auto& text :
         context.world.allgather_text(std::optional<std::string>(own.*field).value_or(""))) {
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

std::string RankContext::describe(int rank) const {
  return fmt::format("rank {} on {} ({})", rank, ranks[rank].host, ranks[rank].nic_label());
}

RankContext join_launch(const Communicator& world, std::string nics, std::string fabric) {
  RankContext context{.world = world,
                      .host = world.split_by_host(),
                      .emulated = !shared_setting(world, "", lab_variable).empty(),
                      .fabric = shared_setting(world, std::move(fabric), fabric_variable)};
  find_hosts(context);
  context.gpu = find_gpu(context.host.rank());
  // Hosts that name their NICs differently may each be given a list of their own.
  const std::string own_nics = own_setting(std::move(nics), nic_variable);
  const std::string first_nics = shared_setting(world, own_nics, nic_variable);
  assign_nic(context, own_nics.empty() ? first_nics : own_nics);
  find_link_rate(context);
  offer_transports(context);
  context.has_core = has_own_core(context.machine());
  describe_ranks(context);
  return context;
}

}  // namespace crosstalk
