#include "model/link_loads.hpp"

#include <bit>
#include <utility>

namespace crosstalk {

LoadMapper::LoadMapper(const Fabric& fabric)
    : fabric_(fabric),
      routes_(fabric),
      exact_(fabric.has_exact_routes()),
      sum_(fabric),
      last_left_(fabric.node_count()) {
  std::map<std::vector<int>, int> first_by_switches;
  for (int nic = 0; nic < fabric.nic_count(); ++nic) {
    std::vector<int> switches;
    for (const Adjacency::Neighbour& next : routes_.adjacency().all(nic))
      switches.push_back(next.node);
    std::ranges::sort(switches);
    // A cable straight to another NIC is on no other NIC's path.
    if (switches.empty() || fabric.is_nic(switches.front())) switches.push_back(nic);
    first_alike_.push_back(first_by_switches.try_emplace(std::move(switches), nic).first->second);
    if (first_alike_.back() == nic) leaves_.push_back(nic);
    leaf_of_.push_back(first_alike_.back() == nic ? static_cast<int>(leaves_.size()) - 1
                                                  : leaf_of_[first_alike_.back()]);
  }
}

LinkLoads LoadMapper::map(const PlacedDemand& job) {
  has_choice_ = false;
  job.for_each_bundle([&](const Bundle& bundle, const std::vector<int>& /*sources*/) {
    load_host_links(bundle, job.locations, true);
    load_host_links(bundle, job.locations, false);
    add_bundle(bundle, job.locations);
  });
  for (auto& [key, inflow] : std::exchange(inflows_, {})) {
    for (std::size_t leaf = 0; leaf < inflow.by_leaf.size(); ++leaf)
      if (inflow.by_leaf[leaf] > 0) inflow.sources.push_back({leaves_[leaf], inflow.by_leaf[leaf]});
    if (!inflow.sources.empty()) cross_switches(inflow, key.first);
  }

  return {sum_.take(), !has_choice_ || fabric_.forwarding == Forwarding::adaptive};
}

std::vector<LinkLoad> LoadSum::take() {
  std::ranges::sort(loaded_);
  std::vector<LinkLoad> loads;
  loads.reserve(loaded_.size());
  for (const LinkDirection direction : std::exchange(loaded_, {}))
    loads.push_back(std::exchange(by_direction_[direction.index()], {}));
  return loads;
}

void LoadSum::add(LinkDirection direction, double bytes, Bytes largest_pair) {
  LinkLoad& load = by_direction_[direction.index()];
  if (load.largest_pair == 0) loaded_.push_back(direction);
  load = {direction, load.bytes + bytes, std::max(load.largest_pair, largest_pair)};
}

void LoadMapper::load_host_links(const Bundle& bundle, const std::vector<Location>& at,
                                 bool upwards) {
  const std::vector<int>& far_ends = upwards ? bundle.receivers : bundle.senders;
  hosts_.count(far_ends, [&](int position) { return at[position].host; });
  for (const int position : upwards ? bundle.senders : bundle.receivers) {
    const std::int64_t pairs = std::ssize(far_ends) - hosts_[at[position].host];
    if (pairs == 0) continue;
    const int nic = at[position].nic;
    const auto cables = routes_.adjacency().all(nic);
    has_choice_ = has_choice_ || cables.size() > 1;
    for (const Adjacency::Neighbour& cable : cables)
      if (upwards || !fabric_.is_nic(cable.node))
        sum_.add(direction_from(fabric_, cable.link, upwards ? nic : cable.node),
                 static_cast<double>(pairs * bundle.bytes) / static_cast<double>(cables.size()),
                 bundle.bytes);
  }
}

void LoadMapper::add_bundle(const Bundle& bundle, const std::vector<Location>& at) {
  // Beyond so many pairs of leaves they are summed in a table, or else mapped at once and never
  // held.
  constexpr std::size_t most_listed = 4096;
  constexpr std::size_t most_summed = 1 << 20;
  const auto source_of = [&](int position) { return first_alike_[at[position].nic]; };
  const auto destination_of = [&](int position) {
    return exact_ ? at[position].nic : source_of(position);
  };
  sources_.count(bundle.senders, source_of);
  destinations_.count(bundle.receivers, destination_of);

  std::multimap<int, int> sources_by_host;
  for (const int sender : bundle.senders)
    sources_by_host.emplace(at[sender].host, source_of(sender));
  std::map<int, std::vector<int>> in_host_sources;  // by destination, once for each pair
  for (const int receiver : bundle.receivers) {
    const auto mates = sources_by_host.equal_range(at[receiver].host);
    for (auto mate = mates.first; mate != mates.second; ++mate)
      in_host_sources[destination_of(receiver)].push_back(mate->second);
  }

  const bool is_listed = sources_.keys().size() * destinations_.keys().size() <= most_listed;
  const bool is_summed = !is_listed && leaves_.size() * destinations_.keys().size() <= most_summed;
  Inflow passing;
  for (const int destination : destinations_.keys()) {
    hosts_.count(in_host_sources[destination], std::identity{});
    add_sources(is_listed || is_summed
                    ? inflows_[{destination, static_cast<int>(std::bit_width(bundle.bytes))}]
                    : passing,
                destination, bundle.bytes, is_summed);
    if (!passing.sources.empty()) cross_switches(passing, destination);
    passing.sources.clear();
  }
}

void LoadMapper::add_sources(Inflow& inflow, int destination, Bytes bytes, bool by_leaf) {
  if (by_leaf) inflow.by_leaf.resize(leaves_.size());
  for (const int source : sources_.keys()) {
    const std::int64_t pairs = sources_[source] * destinations_[destination] - hosts_[source];
    if (pairs == 0 || source == first_alike_[destination]) continue;
    if (by_leaf)
      inflow.by_leaf[leaf_of_[source]] += static_cast<double>(pairs * bytes);
    else
      inflow.sources.push_back({source, static_cast<double>(pairs * bytes)});
    inflow.largest_pair = std::max(inflow.largest_pair, bytes);
  }
}

void LoadMapper::cross_switches(const Inflow& inflow, int destination) {
  ++inflows_mapped_;
  for (const Routes::Load& load : routes_.spread(inflow.sources, destination)) {
    if (fabric_.is_nic(fabric_.links[load.direction.link()].lower)) continue;
    sum_.add(load.direction, load.amount, inflow.largest_pair);
    const int from = fabric_.sender_on(load.direction);
    if (!exact_ && std::exchange(last_left_[from], inflows_mapped_) == inflows_mapped_)
      has_choice_ = true;
  }
}

}  // namespace crosstalk
