#include "support/simulated_fabric.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/error.hpp"
#include "core/lists.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

constexpr Duration hop_latency = 1us;
constexpr Duration connection_time = 10ms;
constexpr Duration probe_timeout = 2s;
constexpr Duration icmp_time = 1ms;

std::vector<int> links_that_are_up(const FaultyFabric& faults) {
  std::vector<int> links(faults.fabric.links.size());
  std::iota(links.begin(), links.end(), 0);
  for (const Outage& outage : faults.outages) std::erase(links, outage.link);
  return links;
}

Fabric with_only(Fabric fabric, const std::vector<int>& links) {
  for (std::size_t kept = 0; kept < links.size(); ++kept) {
    fabric.links[kept] = fabric.links[links[kept]];
    if (!fabric.ports.empty()) fabric.ports[kept] = fabric.ports[links[kept]];
  }
  fabric.links.resize(links.size());
  if (!fabric.ports.empty()) fabric.ports.resize(links.size());
  return fabric;
}

/// Each cable is a /31, and the port that receives answers.
std::string address_of(LinkDirection direction) {
  const int number = direction.index();
  return fmt::format("10.{}.{}.{}", number >> 16, number >> 8 & 255, number & 255);
}

}  // namespace

std::vector<double> share_max_min(const std::vector<Path>& flows, std::vector<double> capacities) {
  std::vector<double> rates(flows.size());
  std::vector<int> users(capacities.size());
  std::vector<std::size_t> rising;
  for (std::size_t flow = 0; flow < flows.size(); ++flow) {
    if (!flows[flow].empty()) rising.push_back(flow);
    for (const LinkDirection direction : flows[flow]) ++users[direction.index()];
  }
  while (!rising.empty()) {
    double step = std::numeric_limits<double>::infinity();
    for (const std::size_t flow : rising)
      for (const LinkDirection direction : flows[flow])
        step = std::min(step, capacities[direction.index()] / users[direction.index()]);
    for (const std::size_t flow : rising) {
      rates[flow] += step;
      for (const LinkDirection direction : flows[flow]) capacities[direction.index()] -= step;
    }
    std::erase_if(rising, [&](std::size_t flow) {
      const auto is_full = [&](LinkDirection direction) {
        return capacities[direction.index()] <= 1e-9 * rates[flow];
      };
      if (std::ranges::none_of(flows[flow], is_full)) return false;
      for (const LinkDirection direction : flows[flow]) --users[direction.index()];
      return true;
    });
  }
  return rates;
}

SimulatedFabric::SimulatedFabric(const Fabric& planned, SimulationOptions options)
    : options_(std::move(options)),
      stated_links_(planned.links),
      faults_(apply_faults(planned, options_.faults)),
      planned_links_(links_that_are_up(faults_)),
      live_(with_only(faults_.fabric, planned_links_)),
      carried_(2 * planned.links.size()) {
  for (const int link : planned_links_)
    is_black_hole_.push_back(options_.black_holes.contains(planned.link_name(link)));
}

double SimulatedFabric::noise() {
  return options_.noise * options_.seed.with("noise").with(++random_draws_).fraction();
}

Path SimulatedFabric::hashed_path(FlowKey key, int entropy_index) {
  const Seed hash = flow_seed(options_.seed, key, entropy_index);
  if (options_.bonds_hash_ports) return routes_.path(key.source, key.destination, hash);
  const Adjacency::Neighbour first = routes_.adjacency().all(key.source).front();
  Path path = routes_.path(first.node, key.destination, hash);
  path.insert(path.begin(), direction_from(live_, first.link, key.source));
  return path;
}

/// A NIC that ignores the flow label takes a source port from each new QP's number.
Path SimulatedFabric::data_path(FlowKey key, int entropy_index) {
  if (!faults_.ignores_flow_label) return hashed_path(key, entropy_index);
  return routes_.path(key.source, key.destination, options_.seed.with("qp").with(++random_draws_));
}

std::vector<std::string> SimulatedFabric::links_of(FlowKey key, int entropy_index) {
  std::vector<std::string> names;
  for (const LinkDirection direction : data_path(key, entropy_index))
    names.push_back(live_.link_name(direction.link()));
  return names;
}

std::vector<Path> SimulatedFabric::stream_paths(RankPair pair, int entropy_index) {
  constexpr int enough_hashes = 1024;
  if (live_.forwarding == Forwarding::adaptive)
    return routes_.paths(pair.source, pair.destination, enough_hashes);
  return {data_path({pair.source, pair.destination, 0}, entropy_index)};
}

std::optional<std::string> SimulatedFabric::obstacle_on(const Path& path, bool is_stream) const {
  if (path.empty()) return "Network is unreachable";
  for (const LinkDirection direction : path) {
    const int link = planned_links_[direction.link()];
    if (is_black_hole_[direction.link()] ||
        (is_stream && (faults_.mtus.contains(link) || faults_.losses.contains(link))))
      return "transport retry counter exceeded";
  }
  return std::nullopt;
}

std::vector<double> SimulatedFabric::capacities() const {
  std::vector<double> all;
  for (const Fabric::Link& link : live_.links) {
    const auto limit = memory_limits.find(link.lower);
    const double share = limit == memory_limits.end() ? 1 : limit->second;
    all.insert(all.end(), 2, payload_share * share * link.rate.value().bits_per_second);
  }
  return all;
}

std::vector<Reading<Duration>> SimulatedFabric::ping(const std::vector<RankPair>& pairs) {
  std::vector<Reading<Duration>> readings;
  Duration longest{0};
  for (const auto& [source, destination] : pairs) {
    const Path there = data_path({source, destination, 0}, 0);
    auto obstacle = obstacle_on(there, false);
    if (!obstacle) obstacle = obstacle_on(data_path({destination, source, 0}, 0), false);
    readings.push_back(
        obstacle ? Reading<Duration>::failed(*obstacle)
                 : Reading<Duration>{scaled(hop_latency * std::ssize(there), 1 + noise())});
    longest = std::max(longest, readings.back().value.value_or(probe_timeout));
  }
  ++rounds;
  probes += std::ssize(pairs);
  elapsed += connection_time + longest;
  return readings;
}

std::vector<Reading<Rate>> SimulatedFabric::stream(const std::vector<RankPair>& pairs,
                                                   const EntropyIndices& entropy_indices,
                                                   StreamTiming timing) {
  std::vector<Reading<Rate>> readings(pairs.size());
  std::vector<Path> flows;
  std::vector<std::size_t> pair_of_flow;
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    const auto chosen = entropy_indices.find({pairs[pair].source, pairs[pair].destination, 0});
    std::vector<Path> paths =
        stream_paths(pairs[pair], chosen == entropy_indices.end() ? 0 : chosen->second);
    if (paths.empty()) paths.emplace_back();
    for (const Path& path : paths)
      if (const auto obstacle = obstacle_on(path, true)) readings[pair].error = *obstacle;
    if (!readings[pair].error.empty()) continue;
    readings[pair].value = Rate{};
    pair_of_flow.insert(pair_of_flow.end(), paths.size(), pair);
    std::ranges::move(paths, std::back_inserter(flows));
  }
  const std::vector<double> rates = share_max_min(flows, capacities());
  for (std::size_t flow = 0; flow < flows.size(); ++flow) {
    readings[pair_of_flow[flow]].value->bits_per_second += rates[flow] * (1 - noise());
    for (const LinkDirection direction : flows[flow])
      carried_[LinkDirection(planned_links_[direction.link()], direction.is_up()).index()] +=
          rates[flow] / 8 * seconds(timing.warmup + timing.window);
  }
  ++rounds;
  probes += std::ssize(pairs);
  elapsed += connection_time + timing.warmup + timing.window;
  return readings;
}

std::vector<std::vector<BondMember>> SimulatedFabric::read_bonds() {
  const Fabric& whole = faults_.fabric;
  const Adjacency adjacency(whole);
  std::vector<std::vector<BondMember>> bonds(whole.nic_count());
  for (int nic = 0; nic < whole.nic_count(); ++nic) {
    if (adjacency.all(nic).size() < 2) continue;
    for (const auto& cable : adjacency.all(nic)) {
      const LinkDirection out = direction_from(whole, cable.link, nic);
      bonds[nic].push_back({.interface = fmt::format("eth{}", bonds[nic].size()),
                            .is_down = !std::ranges::binary_search(planned_links_, cable.link) &&
                                       !options_.idle_members.contains(whole.link_name(cable.link)),
                            .rate = stated_links_[cable.link].rate,
                            .bytes_in = static_cast<std::int64_t>(carried_[out.reversed().index()]),
                            .bytes_out = static_cast<std::int64_t>(carried_[out.index()])});
    }
  }
  return bonds;
}

TracedRoute SimulatedFabric::trace_one(FlowKey key, int entropy_index) {
  TracedRoute route;
  ++probes;
  if (!options_.answers_traces) return route;
  for (const LinkDirection direction : hashed_path(key, entropy_index)) {
    if (is_black_hole_[direction.link()]) break;
    route.is_whole = live_.is_nic(live_.receiver_on(direction));
    if (route.is_whole) break;
    route.hops.push_back(address_of(direction));
    ++probes;
  }
  return route;
}

std::vector<Trace> SimulatedFabric::trace(const std::vector<PathSearch>& searches) {
  std::map<std::string, std::string> dns;
  for (int index = 0; index < 2 * std::ssize(live_.links); ++index) {
    const auto direction = LinkDirection::at_index(index);
    const int cable = live_.links[direction.link()].parallel;
    dns[address_of(direction)] = (cable >= 0 ? fmt::format("cable{}.", cable) : "") +
                                 as_dns_name(live_.node_name(live_.receiver_on(direction)));
  }
  std::vector<Trace> traces;
  std::vector<std::int64_t> probes_by_rank(live_.nics.size());
  for (const PathSearch& search : searches) {
    const std::int64_t before = probes;
    for (Trace& found : search_paths(
             search, [&](int entropy_index) { return trace_one(search.key, entropy_index); })) {
      for (Hop& hop : found.hops) hop.name = dns.at(hop.address);
      traces.push_back(std::move(found));
    }
    probes_by_rank[search.key.source] += probes - before;
  }
  ++rounds;
  elapsed += icmp_time * std::ranges::max(probes_by_rank);
  return traces;
}

}  // namespace crosstalk
