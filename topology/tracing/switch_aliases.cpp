#include "topology/tracing/switch_aliases.hpp"

#include <algorithm>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "topology/fabric_routes.hpp"
#include "topology/fabric_structure.hpp"

namespace crosstalk {
namespace {

std::optional<std::int64_t> last_octet(const std::string& address) {
  const auto dot = address.rfind('.');
  return dot == std::string::npos ? std::nullopt : to_integer(address.substr(dot + 1));
}

/// The nodes that the fabric file's paths may have at each place between two NICs.
std::vector<std::set<int>> places_between(Routes& routes, int from, int to) {
  std::vector<std::set<int>> places;
  for (std::set<int> here{from}; !here.empty() && std::ssize(places) < 2 * most_tiers;) {
    std::set<int> next;
    for (const int node : here)
      for (const auto& hop : routes.next_hops(node, to))
        if (hop.node != to) next.insert(hop.node);
    if (!next.empty()) places.push_back(next);
    here = std::move(next);
  }
  return places;
}

}  // namespace

std::vector<std::string> label_runs(const std::string& name) {
  std::vector<std::string> runs;
  const std::string lowered = lower(name);
  const auto labels = split(lowered, '.');
  for (auto first = labels.begin(); first != labels.end(); ++first)
    for (auto last = first; last != labels.end(); ++last)
      runs.push_back(join(std::vector<std::string>(first, last + 1), "."));
  return runs;
}

SwitchAliases::SwitchAliases(std::span<const Trace> traces, std::span<const TraceEnd> ends,
                             const Fabric* blueprint)
    : traces_(traces), ends_(ends), blueprint_(blueprint) {
  for (const Trace& trace : traces) {
    first_hops_.push_back(hop_addresses_.size());
    for (const Hop& hop : trace.hops)
      hop_addresses_.push_back(numbers_.try_emplace(hop.address, numbers_.size()).first->second);
  }
  sets_ = DisjointSets(static_cast<int>(numbers_.size()));
  planned_.assign(numbers_.size(), -1);
  if (blueprint != nullptr) name_by_blueprint();
  find_kind_of_addresses();
  if (tells_ports_apart_) join_by_neighbours();
  join_at_nics();
  if (blueprint != nullptr) name_by_place();
  list_switches();
}

void SwitchAliases::name_by_blueprint() {
  std::map<std::string, int> nodes;
  for (int node = blueprint_->nic_count(); node < blueprint_->node_count(); ++node) {
    nodes[as_dns_name(blueprint_->switch_at(node).name)] = node;
    for (const std::string& address : blueprint_->switch_at(node).addresses) nodes[address] = node;
  }
  for (const Trace& trace : traces_)
    for (std::size_t i = 0; i < trace.hops.size(); ++i) {
      int& planned = planned_[addresses_of(trace)[i]];
      if (planned >= 0) continue;
      const Hop& hop = trace.hops[i];
      std::vector<std::string> keys = label_runs(hop.name);
      keys.push_back(hop.address);
      // A port may be named after its far end, so the switch's own name is the one that comes last.
      for (const std::string& key : keys)
        if (const auto found = nodes.find(key); found != nodes.end()) planned = found->second;
    }
}

/// A port's own address is never seen in both directions between two NICs.
void SwitchAliases::find_kind_of_addresses() {
  std::map<std::pair<int, int>, std::vector<int>> seen;  // by source and destination
  for (const Trace& trace : traces_) {
    std::vector<int>& numbers = seen[{trace.source, trace.destination}];
    std::ranges::copy(addresses_of(trace), std::back_inserter(numbers));
  }
  for (const auto& [pair, numbers] : seen)
    if (const auto back = seen.find({pair.second, pair.first});
        back != seen.end() && std::ranges::find_first_of(numbers, back->second) != numbers.end())
      tells_ports_apart_ = false;
  for (const auto& entry : numbers_)
    if (const auto octet = last_octet(entry.first); octet && (*octet % 4 == 0 || *octet % 4 == 3))
      has_wide_subnets_ = false;
}

std::string SwitchAliases::mate_of(const std::string& address) const {
  const auto octet = last_octet(address);
  if (!octet) return address;
  return address.substr(0, address.rfind('.') + 1) +
         std::to_string(*octet ^ (has_wide_subnets_ ? 3 : 1));
}

std::string SwitchAliases::cable_address(const std::string& address) const {
  const std::string mate = tells_ports_apart_ ? mate_of(address) : address;
  return in_natural_order(mate, address) ? mate : address;
}

void SwitchAliases::join(int one, int other) {
  const int ones = planned_[sets_.find(one)];
  const int others = planned_[sets_.find(other)];
  if (ones >= 0 && others >= 0 && ones != others) return;
  sets_.join(one, other);
  planned_[sets_.find(one)] = std::max(ones, others);
}

/// A port has one cable, so whatever comes before it is one switch, which has the cable's other
/// address.
void SwitchAliases::join_by_neighbours() {
  std::vector<std::vector<int>> before(numbers_.size());
  for (const Trace& trace : traces_)
    for (std::size_t i = 1; i < trace.hops.size(); ++i) {
      const int previous = addresses_of(trace)[i - 1];
      const int here = addresses_of(trace)[i];
      if (std::ranges::find(before[here], previous) != before[here].end()) continue;
      before[here].push_back(previous);
      join(before[here].front(), previous);
      if (const auto mate = numbers_.find(mate_of(trace.hops[i].address));
          mate != numbers_.end() && mate->second != here)
        join(previous, mate->second);
    }
}

/// A NIC with one cable sends and receives through one switch.
void SwitchAliases::join_at_nics() {
  std::vector<std::set<int>> first_hops(ends_.size());
  for (const Trace& trace : traces_)
    if (!trace.hops.empty()) first_hops[trace.source].insert(addresses_of(trace).front());
  std::optional<Adjacency> adjacency;
  if (blueprint_ != nullptr) adjacency.emplace(*blueprint_);
  for (const Trace& trace : traces_) {
    const std::set<int>& firsts = first_hops[trace.destination];
    if (trace.is_whole && !trace.hops.empty() && firsts.size() == 1 &&
        (!adjacency || adjacency->all(ends_[trace.destination].nic).size() == 1))
      join(*firsts.begin(), addresses_of(trace).back());
  }
}

void SwitchAliases::name_by_place() {
  Routes routes(*blueprint_);
  std::map<int, std::map<int, std::set<int>>> voters;  // by set, then by node
  for (const Trace& trace : traces_) {
    const auto addresses = addresses_of(trace);
    if (std::ranges::all_of(addresses, [&](int each) { return planned_[sets_.find(each)] >= 0; }))
      continue;
    const auto places =
        places_between(routes, ends_[trace.source].nic, ends_[trace.destination].nic);
    if (places.size() != trace.hops.size()) continue;
    for (std::size_t i = 0; i < places.size(); ++i)
      if (places[i].size() == 1)
        voters[sets_.find(addresses[i])][*places[i].begin()].insert(i == 0 ? trace.source
                                                                           : trace.destination);
  }
  for (const auto& [set, nodes] : voters)
    if (planned_[set] < 0)
      planned_[set] = std::ranges::max_element(nodes, {}, [](const auto& node) {
                        return node.second.size();
                      })->first;
}

void SwitchAliases::list_switches() {
  switch_of_.resize(numbers_.size());
  std::map<int, int> listed;  // by set, or below 0 by node
  for (const auto& [address, number] : std::map(numbers_.begin(), numbers_.end())) {
    const int planned = planned_[sets_.find(number)];
    const auto [entry, is_new] =
        listed.try_emplace(planned >= 0 ? -1 - planned : sets_.find(number), switches_.size());
    if (is_new)
      switches_.push_back(planned >= 0 ? Switch{blueprint_->node_name(planned), planned,
                                                blueprint_->tier_of(planned)}
                                       : Switch{address, -1, most_tiers});
    switch_of_[number] = entry->second;
    switches_[entry->second].addresses.push_back(address);
  }
  for (const Trace& trace : traces_)
    for (int i = 0, count = static_cast<int>(trace.hops.size()); i < count; ++i)
      if (Switch& one = switches_[switch_of_[addresses_of(trace)[i]]]; one.planned < 0)
        one.tier = std::min({one.tier, i + 1, trace.is_whole ? count - i : most_tiers});
}

}  // namespace crosstalk
