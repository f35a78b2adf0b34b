#include "bench/setup/launch_fabric.hpp"

#include <map>

#include "bench/bootstrap/launch.hpp"
#include "core/text.hpp"
#include "plan/forecast_findings.hpp"
#include "topology/fabric_match.hpp"
#include "topology/formats/fabric_source.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

/// An InfiniBand port's first GID ends in its GUID.
std::uint64_t port_guid(const Nic& nic) {
  if (!nic.rdma || nic.rdma->is_ethernet || nic.rdma->gids.empty()) return 0;
  std::uint64_t guid = 0;
  for (const std::uint8_t byte : std::span(nic.rdma->gids.front().bytes).last(8))
    guid = guid << 8 | byte;
  return guid;
}

std::vector<LaunchedRank> launched_ranks(const RankContext& context) {
  const auto devices = context.world.allgather_text(context.nic.label());
  const auto guids = context.world.allgather(port_guid(context.nic));
  std::vector<LaunchedRank> ranks;
  ranks.reserve(devices.size());
  for (std::size_t rank = 0; rank < devices.size(); ++rank)
    ranks.push_back({context.ranks[rank].host, devices[rank], guids[rank]});
  return ranks;
}

/// Only rank 0 reads files. The others use its copies.
Fabric load_everywhere(const RankContext& context, Inputs& inputs) {
  Fabric fabric;
  const auto read = [&](const std::string& path) {
    if (!context.world.is_first() && !inputs.has(path)) throw InputError("cannot read {}", path);
    return inputs.read(path);
  };
  on_first_then_others(context.world, inputs, [&] { fabric = load_fabric(context.fabric, read); });
  return fabric;
}

/// A generator's hosts have made-up names, unless it was given the real ones.
bool has_made_up_names(const std::string& description) {
  return names_generator(description) && lower(description).find("names=") == std::string::npos;
}

/// False where the launch does not fit the fabric even so.
bool match_in_launch_order(Cluster& cluster, const Fabric& fabric,
                           std::vector<LaunchedRank> ranks) {
  if (cluster.hosts.size() > fabric.hosts.size()) return false;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    ranks[rank].host = fabric.hosts[cluster.host_of_rank[rank]].name;
  try {
    cluster.nic_of_rank = match_ranks(fabric, ranks);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

std::vector<Finding> match(RankContext& context, Fabric fabric,
                           const std::vector<LaunchedRank>& ranks) {
  std::vector<Finding> notes = doubts_about(fabric);
  if (const auto rate = fabric.slowest_host_link()) context.cluster.link_rate = rate;
  try {
    context.cluster.nic_of_rank = located("--fabric", [&] { return match_ranks(fabric, ranks); });
  } catch (const InputError&) {
    if (!has_made_up_names(context.fabric)) throw;
    if (!match_in_launch_order(context.cluster, fabric, ranks))
      return {{.code = codes::fabric_unmatched,
               .severity = Severity::warning,
               .summary = "The launch has more hosts or NICs than the fabric, so only the "
                          "fabric's link rate is used.",
               .advice = "Set hosts=, nics= and names= to match the launch."}};
    notes.push_back({.code = codes::hosts_in_launch_order,
                     .severity = Severity::warning,
                     .summary = "The fabric does not name the launched hosts, so they are taken to "
                                "fill its leaves in launch order.",
                     .advice = "Add names=HOSTLIST to it, leaf by leaf."});
  }
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    context.ranks[rank].fabric_nic = context.cluster.nic_of_rank[rank];
  context.cluster.fabric = std::make_shared<const Fabric>(std::move(fabric));
  return notes;
}

void broadcast_inputs(const Communicator& world, Inputs& inputs) {
  std::size_t count = inputs.files().size();
  world.broadcast_value(count);
  const Inputs::Files files = inputs.files();
  for (auto file = files.begin(); count > 0; --count) {
    std::pair<std::string, std::string> entry;
    if (world.is_first()) entry = *file++;
    world.broadcast(entry.first);
    world.broadcast(entry.second);
    inputs.keep(entry.first, std::move(entry.second));
  }
}

}  // namespace

void on_first_then_others(const Communicator& world, Inputs& inputs,
                          const std::function<void()>& step) {
  all_or_none(world, [&] {
    if (world.is_first()) step();
  });
  broadcast_inputs(world, inputs);
  all_or_none(world, [&] {
    if (!world.is_first()) step();
  });
}

std::vector<Finding> find_ranks_in_fabric(RankContext& context, Inputs& inputs) {
  const std::vector<LaunchedRank> ranks = launched_ranks(context);
  std::map<std::string_view, int> numbers;
  for (const LaunchedRank& rank : ranks)
    context.cluster.nic_of_rank.push_back(
        numbers.try_emplace(rank.device, numbers.size()).first->second);
  if (context.fabric.empty()) return {};
  Fabric fabric = load_everywhere(context, inputs);
  std::vector<Finding> notes;
  all_or_none(context.world, [&] { notes = match(context, std::move(fabric), ranks); });
  return notes;
}

}  // namespace crosstalk
