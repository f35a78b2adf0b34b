#include "support/simulated_fabric.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "core/disjoint_sets.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

constexpr Duration hop_latency = 1us;
constexpr Duration connection_time = 10ms;
constexpr Duration probe_timeout = 2s;
constexpr Duration icmp_time = 1ms;
constexpr Bytes packet_size = 4096;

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

int index_of(const EntropyIndices& entropy_indices, FlowKey key) {
  const auto chosen = entropy_indices.find(key);
  return chosen == entropy_indices.end() ? 0 : chosen->second;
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
    : packets_sent(planned.nics.size()),
      naks(planned.nics.size()),
      options_(std::move(options)),
      stated_links_(planned.links),
      faults_(apply_faults(planned, options_.faults)),
      planned_links_(links_that_are_up(faults_)),
      live_(with_only(faults_.fabric, planned_links_)),
      carried_(2 * planned.links.size()) {
  for (int link = 0; link < std::ssize(live_.links); ++link) {
    const std::string name = planned.link_name(planned_links_[link]);
    is_black_hole_.push_back(options_.black_holes.contains(name));
    if (options_.intermittent.contains(name)) spells_[link] = options_.intermittent.at(name);
    for (const LinkDirection each : {LinkDirection::up(link), LinkDirection::down(link)})
      addresses_.push_back(address_of(each));
  }
  pool_links();
}

/// Ideal adaptive routing makes one link of a leaf's uplinks, and one of all that leave a pod.
void SimulatedFabric::pool_links() {
  pools_.resize(live_.links.size());
  std::iota(pools_.begin(), pools_.end(), 0);
  if (live_.forwarding != Forwarding::adaptive && !options_.routes_adaptively) return;
  DisjointSets siblings(live_.node_count());
  std::map<int, int> first_above;
  for (const Fabric::Link& link : live_.links)
    if (!live_.is_nic(link.lower))
      siblings.join(first_above.try_emplace(link.lower, link.upper).first->second, link.upper);
  std::map<int, int> first_links;
  for (int link = 0; link < std::ssize(live_.links); ++link)
    if (const int lower = live_.links[link].lower; !live_.is_nic(lower))
      pools_[link] = first_links.try_emplace(siblings.find(lower), link).first->second;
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

std::optional<std::string> SimulatedFabric::obstacle_on(const Path& path, Bytes size) const {
  constexpr Bytes headers = 58;
  if (path.empty()) return "Network is unreachable";
  for (const LinkDirection direction : path) {
    const auto mtu = faults_.mtus.find(planned_links_[direction.link()]);
    if (is_black_hole_[direction.link()] ||
        (mtu != faults_.mtus.end() &&
         std::cmp_greater(std::min(size, packet_size) + headers, mtu->second)))
      return "transport retry counter exceeded";
  }
  return std::nullopt;
}

double SimulatedFabric::loss_on(const Path& path) const {
  double loss = 0;
  for (const LinkDirection direction : path)
    if (const auto lossy = faults_.losses.find(planned_links_[direction.link()]);
        lossy != faults_.losses.end())
      loss += lossy->second;
  return loss;
}

std::vector<double> SimulatedFabric::capacities() const {
  std::vector<double> by_link;
  for (const Fabric::Link& link : live_.links) {
    const auto limit = memory_limits.find(link.lower);
    const double share = limit == memory_limits.end() ? 1 : limit->second;
    by_link.push_back(payload_share * share * link.rate.value().bits_per_second);
  }
  for (const auto& [link, spells] : spells_)
    if (options_.seed.with("spell").with(link).with(rounds).fraction() < spells.chance)
      by_link[link] *= spells.share;
  std::vector<double> all(2 * by_link.size());
  for (std::size_t link = 0; link < by_link.size(); ++link)
    for (const bool is_up : {true, false})
      all[LinkDirection(pools_[link], is_up).index()] += by_link[link];
  return all;
}

std::vector<Reading<Duration>> SimulatedFabric::ping_with(const std::vector<RankPair>& pairs,
                                                          const EntropyIndices& entropy_indices,
                                                          Bytes size) {
  const auto path_of = [&](FlowKey key) { return data_path(key, index_of(entropy_indices, key)); };
  std::vector<Reading<Duration>> readings;
  Duration longest{0};
  for (const auto& [source, destination] : pairs) {
    const Path there = path_of({source, destination, 0});
    auto obstacle = obstacle_on(there, size);
    if (!obstacle) obstacle = obstacle_on(path_of({destination, source, 0}), size);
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

StreamRound SimulatedFabric::watch_streams(const std::vector<RankPair>& pairs,
                                           const EntropyIndices& entropy_indices,
                                           StreamTiming timing) {
  if (on_streams) on_streams(entropy_indices);
  StreamRound round{std::vector<Reading<Rate>>(pairs.size()),
                    std::vector<StreamSigns>(pairs.size())};
  std::vector<Path> paths;
  std::vector<Path> pooled(pairs.size());
  std::vector<int> senders_to(naks.size());
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    const FlowKey key{pairs[pair].source, pairs[pair].destination, 0};
    const Path& path = paths.emplace_back(data_path(key, index_of(entropy_indices, key)));
    round.rates[pair].error = obstacle_on(path, packet_size).value_or("");
    ++senders_to[key.destination];
    for (const LinkDirection direction : round.rates[pair].error.empty() ? path : Path{})
      pooled[pair].emplace_back(pools_[direction.link()], direction.is_up());
  }
  const std::vector<double> shares = share_max_min(pooled, capacities());
  const auto count = static_cast<double>(pairs.size());
  const double running = std::min(1.0, options_.streams_at_full_speed.value_or(count) / count);
  const double time_s = seconds(timing.warmup + timing.window);
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    if (pooled[pair].empty()) continue;
    const auto [source, destination] = pairs[pair];
    constexpr double overflow = 1e-3;
    const double loss =
        loss_on(paths[pair]) +
        (senders_to[destination] > 1 && options_.receivers_without_pfc.contains(destination)
             ? overflow
             : 0);
    const double rate = shares[pair] * running * (draw() < options_.stall_chance ? 0.5 : 1) /
                        (1 + loss * options_.packets_sent_again);
    round.rates[pair].value = Rate{rate * (1 - noise())};
    const double packets = rate / 8 * time_s / packet_size;
    round.signs[pair] = {static_cast<std::int64_t>(packets * loss + draw()), 1 - running};
    packets_sent[source] += packets;
    naks[source] += round.signs[pair].resends.value_or(0);
    for (const LinkDirection direction : paths[pair])
      carried_[LinkDirection(planned_links_[direction.link()], direction.is_up()).index()] +=
          rate / 8 * time_s;
  }
  ++rounds;
  probes += std::ssize(pairs);
  elapsed += connection_time + timing.warmup + timing.window;
  return round;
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
    route.hops.push_back(addresses_[direction.index()]);
    ++answers_[live_.receiver_on(direction)];
    ++probes;
  }
  return route;
}

std::vector<Trace> SimulatedFabric::trace(const std::vector<PathSearch>& searches) {
  std::unordered_map<std::string, std::string> dns;
  for (int index = 0; index < 2 * std::ssize(live_.links); ++index) {
    const auto direction = LinkDirection::at_index(index);
    const int cable = live_.links[direction.link()].parallel;
    dns[addresses_[index]] = (cable >= 0 ? fmt::format("cable{}.", cable) : "") +
                             as_dns_name(live_.node_name(live_.receiver_on(direction)));
  }
  std::vector<Trace> traces;
  answers_.assign(live_.node_count(), 0);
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
  elapsed += std::max(icmp_time * std::ranges::max(probes_by_rank),
                      scaled(1s, std::ranges::max(answers_) / options_.answers_per_second));
  return traces;
}

}  // namespace crosstalk
