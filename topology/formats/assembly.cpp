#include "topology/formats/assembly.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <unordered_set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/fabric_structure.hpp"

namespace crosstalk {
namespace {

bool is_printable_utf8(std::string_view text) {
  int owed = 0;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const int ones = std::countl_one(byte);
    if (byte < ' ' || byte == 0x7f || ones > 4 || (ones == 1) != (owed > 0)) return false;
    owed = ones == 1 ? owed - 1 : std::max(ones - 1, 0);
  }
  return owed == 0;
}

template <class Name>
std::vector<int> order_of(std::size_t count, bool keeps_order, Name name) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (!keeps_order) std::ranges::stable_sort(order, in_natural_order, name);
  return order;
}

}  // namespace

void check_name(std::string_view name) {
  constexpr std::size_t longest = 255;
  if (name.empty()) throw InputError("a name is missing");
  if (name.size() > longest) throw InputError("a name is longer than {} characters", longest);
  if (!is_printable_utf8(name))
    throw InputError("a name has a control character, or is not UTF-8; save the file as UTF-8");
}

Assembly::Part Assembly::add_switch(Fabric::Switch added) {
  check_name(added.name);
  if (std::ssize(switches_) == most_ranks) throw InputError("it has over {} switches", most_ranks);
  switches_.push_back(std::move(added));
  return {false, static_cast<int>(switches_.size()) - 1};
}

Assembly::Part Assembly::add_nic(const std::string& host, Fabric::Nic added) {
  check_name(host);
  if (!added.device.empty()) check_name(added.device);
  check_fabric_size(std::ssize(nics_) + 1, 0);
  const auto [entry, is_new] =
      host_named_.try_emplace(lower(host), static_cast<int>(hosts_.size()));
  if (is_new) hosts_.push_back(host);
  added.host = entry->second;
  nics_.push_back(std::move(added));
  return {true, static_cast<int>(nics_.size()) - 1};
}

void Assembly::add_cable(End one, End other, std::optional<Rate> rate, bool notional) {
  check_fabric_size(0, std::ssize(cables_) + 1);
  for (const End* end : {&one, &other})
    if (!end->port.empty()) check_name(end->port);
  cables_.push_back({std::move(one), std::move(other), rate, notional});
}

Fabric::LeftOut& Assembly::left_out(const std::string& what) {
  const auto found = std::ranges::find(fabric.left_out, what, &Fabric::LeftOut::what);
  return found != fabric.left_out.end() ? *found
                                        : fabric.left_out.emplace_back(Fabric::LeftOut{what});
}

void Assembly::leave_out(Part part, const std::string& what) {
  if (unwanted_.emplace(part, what).second)
    ++(part.is_nic ? left_out(what).nics : left_out(what).switches);
}

void Assembly::leave_out_named(const std::vector<std::string>& names) {
  std::unordered_map<std::string, std::vector<Part>> parts;
  for (int nic = 0; nic < std::ssize(nics_); ++nic)
    parts[lower(hosts_[nics_[nic].host])].push_back({true, nic});
  for (int index = 0; index < std::ssize(switches_); ++index)
    parts[lower(switches_[index].name)].push_back({false, index});
  for (const std::string& name : names) {
    const auto found = parts.find(lower(name));
    if (found == parts.end()) throw InputError("no host or switch is called {}", name);
    for (const Part part : found->second) leave_out(part, "named in without=");
  }
}

void Assembly::keep_devices(const std::vector<std::string>& devices) {
  for (const std::string& device : devices)
    if (std::ranges::count(nics_, device, &Fabric::Nic::device) == 0)
      throw InputError("no host has a device called {}", device);
  device_order_ = devices;
  for (int nic = 0; nic < std::ssize(nics_); ++nic)
    if (std::ranges::count(devices, nics_[nic].device) == 0)
      leave_out({true, nic}, "not in devices=");
}

void Assembly::order_nics(std::vector<int>& nics) const {
  if (!keeps_order) {
    std::ranges::stable_sort(nics, {}, [&](int nic) { return nics_[nic].port; });
    std::ranges::stable_sort(
        nics, in_natural_order, [&](int nic) -> const auto& { return nics_[nic].device; });
  }
  if (device_order_.empty()) return;
  std::ranges::stable_sort(
      nics, {}, [&](int nic) { return std::ranges::find(device_order_, nics_[nic].device); });
}

/// Gives each NIC's node.
std::vector<int> Assembly::place_hosts() {
  std::vector<std::vector<int>> kept(hosts_.size());
  std::unordered_map<int, std::string> reasons;
  for (int nic = 0; nic < std::ssize(nics_); ++nic)
    if (const auto found = unwanted_.find({true, nic}); found != unwanted_.end())
      reasons[nics_[nic].host] = found->second;
    else
      kept[nics_[nic].host].push_back(nic);
  std::vector<int> nodes(nics_.size(), -1);
  for (const int host : order_of(
           hosts_.size(), keeps_order, [&](int i) -> const auto& { return hosts_[i]; })) {
    if (kept[host].empty()) {
      ++left_out(reasons[host]).hosts;
      continue;
    }
    order_nics(kept[host]);
    fabric.hosts.push_back({hosts_[host], fabric.nic_count(), static_cast<int>(kept[host].size())});
    for (const int nic : kept[host]) {
      nodes[nic] = fabric.nic_count();
      fabric.nics.push_back(std::move(nics_[nic]));
      fabric.nics.back().host = fabric.host_count() - 1;
    }
  }
  return nodes;
}

std::vector<int> Assembly::place_switches() {
  std::vector<int> nodes(switches_.size(), -1);
  std::unordered_set<std::string> names;
  for (const int index : order_of(
           switches_.size(),
           keeps_order, [&](int i) -> const auto& { return switches_[i].name; })) {
    if (unwanted_.contains({false, index})) continue;
    const std::string& name = switches_[index].name;
    if (host_named_.contains(lower(name)) || !names.insert(name).second)
      throw InputError("the name {} is used twice", name);
    nodes[index] = fabric.node_count();
    fabric.switches.push_back(std::move(switches_[index]));
  }
  return nodes;
}

void Assembly::place_cables(const std::vector<int>& nic_nodes,
                            const std::vector<int>& switch_nodes) {
  const auto node_of = [&](const End& end) {
    return (end.part.is_nic ? nic_nodes : switch_nodes)[end.part.index];
  };
  const bool names_ports = std::ranges::any_of(cables_, [](const Cable& cable) {
    return !cable.one.port.empty() || !cable.other.port.empty();
  });
  std::erase_if(cables_, [&](const Cable& cable) {
    const End& doubtful = node_of(cable.one) < 0 ? cable.one : cable.other;
    const bool is_cut = node_of(doubtful) < 0;
    if (!is_cut && cable.one.part != cable.other.part) return false;
    if (!cable.notional)
      ++left_out(is_cut ? unwanted_.at(doubtful.part) : "cables from a switch to itself").links;
    return true;
  });
  if (!keeps_order) {
    for (Cable& cable : cables_)
      if (node_of(cable.one) > node_of(cable.other)) std::swap(cable.one, cable.other);
    std::ranges::stable_sort(cables_, [&](const Cable& first, const Cable& second) {
      if (first.one.part != second.one.part) return node_of(first.one) < node_of(second.one);
      return in_natural_order(first.one.port, second.one.port);
    });
  }
  for (Cable& cable : cables_) {
    fabric.links.push_back(
        {node_of(cable.one), node_of(cable.other), cable.rate, -1, cable.notional});
    if (names_ports)
      fabric.ports.push_back({std::move(cable.one.port), std::move(cable.other.port)});
  }
}

Fabric Assembly::finish() && {
  const std::vector<int> nic_nodes = place_hosts();
  place_cables(nic_nodes, place_switches());
  derive_structure(fabric);
  return std::move(fabric);
}

}  // namespace crosstalk
