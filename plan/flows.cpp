#include "plan/flows.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "patterns/direct.hpp"
#include "placement/placed_demand.hpp"

namespace crosstalk {
namespace {

void add_flows(std::vector<Flow>& flows, const Job& job, int index, const Cluster& cluster,
               const PlacedDemand& placed) {
  // On a single host, RDMA between two of its NICs crosses the fabric too.
  const bool by_nic = cluster.hosts.size() == 1 && job.transport.traits.owns_queue_pairs();
  std::map<std::pair<int, int>, double> bytes;
  std::map<std::pair<int, bool>, double> nic_bytes;
  double busiest = 0;
  placed.for_each_bundle([&](const Bundle& bundle, const std::vector<int>& /*sources*/) {
    for (const int sender : bundle.senders)
      for (const int receiver : bundle.receivers) {
        const Location& from = placed.locations[sender];
        const Location& to = placed.locations[receiver];
        if (by_nic ? from.nic == to.nic : from.host == to.host) continue;
        const auto size = static_cast<double>(bundle.bytes);
        bytes[{job.ranks[sender], job.ranks[receiver]}] += size;
        nic_bytes[{from.nic, true}] += size;
        nic_bytes[{to.nic, false}] += size;
        busiest = std::max({busiest, nic_bytes[{from.nic, true}], nic_bytes[{to.nic, false}]});
      }
  });
  for (const auto& [pair, size] : bytes)
    for (int flow = 0; flow < job.transport.flows; ++flow)
      flows.push_back(
          {{pair.first, pair.second, flow}, index, size / busiest / job.transport.flows});
}

/// Each rank's place among the NICs under its leaf. Without a fabric, among those that the paths
/// reach through the same last switch.
std::vector<int> places_under_leaves(const std::vector<Flow>& flows, const PathTerms& terms) {
  std::vector<int> places(terms.cluster.ranks());
  if (const Fabric* fabric = terms.cluster.fabric.get()) {
    std::map<int, int> counts;
    std::vector<int> of_nic;
    of_nic.reserve(fabric->nics.size());
    for (const Fabric::Nic& nic : fabric->nics) of_nic.push_back(counts[nic.leaf]++);
    for (std::size_t rank = 0; rank < places.size(); ++rank)
      places[rank] = of_nic[terms.cluster.nic_of_rank[rank]];
    return places;
  }
  std::map<std::string, std::set<int>> ranks_by_leaf;
  for (const Flow& flow : flows)
    if (!flow.paths.empty()) {
      const std::string& name = terms.links.name(flow.paths.front().back().link());
      ranks_by_leaf[name.substr(name.rfind('-'))].insert(flow.key.destination);
    }
  for (const auto& [leaf, ranks] : ranks_by_leaf)
    for (int place = 0; const int rank : ranks) places[rank] = place++;
  return places;
}

/// Slice k goes over uplink k. Beyond the uplinks, the next digit of k picks among what is left.
int pinned_path(const std::vector<Path>& paths, int slice, const LinkTable& links) {
  std::vector<int> left(paths.size());
  std::iota(left.begin(), left.end(), 0);
  for (std::size_t step = 0; left.size() > 1 && step < paths[left.front()].size(); ++step) {
    const auto name_at = [&](int path) {
      return links.name(paths[path][std::min(step, paths[path].size() - 1)].link());
    };
    std::set<std::string, decltype(&in_natural_order)> names(in_natural_order);
    for (const int path : left) names.insert(name_at(path));
    const std::string wanted = *std::next(names.begin(), slice % std::ssize(names));
    slice /= static_cast<int>(names.size());
    std::erase_if(left, [&](int path) { return name_at(path) != wanted; });
  }
  return left.empty() ? 0 : left.front();
}

PathOptions::Aim aim_of(Paths policy) {
  if (policy == Paths::collide) return PathOptions::Aim::together;
  return policy == Paths::disjoint || policy == Paths::spray ? PathOptions::Aim::apart
                                                             : PathOptions::Aim::first;
}

void add_loads(PathOptions::CandidatePath& candidate, const Path& path, double share,
               const PathTerms& terms) {
  for (const LinkDirection direction : path) {
    const auto rate = terms.links.rate(direction.link());
    const auto host_rate = terms.cluster.link_rate;
    candidate.push_back({direction, rate && host_rate
                                        ? share * host_rate->bits_per_second / rate->bits_per_second
                                        : share});
  }
}

}  // namespace

std::optional<std::vector<Flow>> flows_of(const Arm& arm, const Cluster& cluster,
                                          std::span<const Location> locations, std::int64_t most) {
  std::vector<Flow> flows;
  for (int index = 0; index < std::ssize(arm.jobs); ++index) {
    const Job& job = arm.jobs[index];
    if (job.pattern->is_opaque() && !job.transport.steers_library()) continue;
    // Of a library's own collectives, only all-to-all is steered.
    const Demand demand = job.pattern->is_opaque() ? shard_to_owner_demand(job.workload)
                                                   : job.pattern->demand(job.workload);
    for (const Traffic& traffic : demand)
      if (traffic.bytes > 0) most -= traffic.pairs() * job.transport.flows;
    if (most < 0) return std::nullopt;
    add_flows(flows, job, index, cluster,
              {demand, locations_of(job.ranks, locations), job.rails.get()});
  }
  std::ranges::stable_sort(flows, std::greater{},
                           [&](const Flow& flow) { return arm.jobs[flow.job].level; });
  return flows;
}

FlowOptions::FlowOptions(const std::vector<Flow>& flows, const PathTerms& terms,
                         std::optional<Paths> policy) {
  const std::vector<int> slices = places_under_leaves(flows, terms);
  std::map<FlowKey, int> known;
  int group = 0;
  for (const Flow& flow : flows) {
    const FlowKey& key = flow.key;
    const Paths own = terms.arm.jobs[flow.job].transport.paths;
    const Paths paths = is_steered(own) ? policy.value_or(own) : own;
    const bool is_turned = terms.ties_directions && key.source > key.destination;
    const auto [entry, is_new] = known.try_emplace(
        is_turned ? FlowKey{key.destination, key.source, key.flow} : key, options_.size());
    option_of_.push_back(entry->second);
    if (key.flow == 0) ++group;
    if (is_new) {
      options_.push_back({.aim = aim_of(paths), .group = paths == Paths::spray ? group : -1});
      pinned_.push_back(
          paths == Paths::pinned
              ? pinned_path(flow.paths, slices[key.destination] + key.flow, terms.links)
              : 0);
      options_.back().candidates.resize(
          std::min(flow.paths.size(), aim_of(paths) == PathOptions::Aim::first ? 1 : SIZE_MAX));
    }
    auto& candidates = options_[entry->second].candidates;
    for (std::size_t candidate = 0;
         candidate < candidates.size() && pinned_[entry->second] + candidate < flow.paths.size();
         ++candidate)
      add_loads(candidates[candidate], flow.paths[pinned_[entry->second] + candidate], flow.share,
                terms);
  }
}

FlowOptions::Choice FlowOptions::choose(Seed seed) const {
  const std::vector<int> candidates = choose_paths(options_, seed);
  Choice choice{.pace = total_pace(options_, candidates)};
  const std::vector<bool> is_crowded = find_crowded(options_, candidates);
  for (const int option : option_of_) choice.crowded += is_crowded[option] ? 1 : 0;
  choice.paths.reserve(option_of_.size());
  for (const int option : option_of_) choice.paths.push_back(pinned_[option] + candidates[option]);
  return choice;
}

}  // namespace crosstalk
