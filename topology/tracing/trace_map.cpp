#include "topology/tracing/trace_map.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "topology/fabric_structure.hpp"

namespace crosstalk {
namespace {

using Switch = SwitchAliases::Switch;

/// A host that routes between its own ports answers too, and is no switch.
void drop_hops_in_hosts(std::vector<Trace>& traces, std::span<const TraceEnd> ends) {
  std::vector<std::string> suffixes;
  for (const TraceEnd& end : ends) suffixes.push_back('.' + as_dns_name(end.host));
  for (Trace& trace : traces)
    std::erase_if(trace.hops, [&](const Hop& hop) {
      const std::string name = lower(hop.name);
      return name.ends_with(suffixes[trace.source]) || name.ends_with(suffixes[trace.destination]);
    });
}

/// A large fabric's traces cross each cable dozens of times, so each is named only once.
class Mapper {
 public:
  Mapper(std::span<const Trace> traces, std::span<const TraceEnd> ends, const Fabric* blueprint,
         LinkTable& links)
      : ends_(ends),
        blueprint_(blueprint),
        links_(links),
        aliases_(traces, ends, blueprint),
        steps_(aliases_.address_count()),
        host_links_(ends.size()) {
    for (const Trace& trace : traces)
      for (std::size_t i = 1; i < trace.hops.size(); ++i) {
        const Switch* from = &switch_of(trace, i - 1);
        if (steps_[aliases_.addresses_of(trace)[i]].try_emplace(from).second)
          ports_[{from, &switch_of(trace, i)}].insert(trace.hops[i].address);
      }
    map.tells_ports_apart = aliases_.tells_ports_apart();
    for (const Trace& trace : traces) map.paths.push_back(path_of(trace));
  }

  TraceMap map;

 private:
  [[nodiscard]] const Switch& switch_of(const Trace& trace, std::size_t hop) const {
    return aliases_.switch_at(aliases_.addresses_of(trace)[hop]);
  }

  Path path_of(const Trace& trace) {
    if (!trace.is_whole || trace.hops.empty()) return {};
    Path path;
    path.reserve(trace.hops.size() + 1);
    path.push_back(LinkDirection::up(host_link(trace.source, switch_of(trace, 0))));
    for (std::size_t i = 1; i < trace.hops.size(); ++i) {
      const Switch& from = switch_of(trace, i - 1);
      std::optional<LinkDirection>& known = steps_[aliases_.addresses_of(trace)[i]].at(&from);
      if (!known) known = step(from, switch_of(trace, i), trace.hops[i]);
      path.push_back(*known);
    }
    path.push_back(
        LinkDirection::down(host_link(trace.destination, switch_of(trace, trace.hops.size() - 1))));
    return path;
  }

  int host_link(int rank, const Switch& leaf) {
    const auto [known, is_new] = host_links_[rank].try_emplace(&leaf);
    if (!is_new) return known->second;
    map.switches.try_emplace(leaf.name, leaf);
    const TraceMap::Cable cable{ends_[rank].name, leaf.name, rank};
    known->second = links_.link(cable.lower + '-' + cable.upper);
    map.cables.try_emplace(known->second, cable);
    return known->second;
  }

  LinkDirection step(const Switch& from, const Switch& to, const Hop& hop) {
    map.switches.try_emplace(to.name, to);
    const bool is_up =
        std::tie(from.tier, from.planned, from.name) < std::tie(to.tier, to.planned, to.name);
    const TraceMap::Cable cable{is_up ? from.name : to.name, is_up ? to.name : from.name};
    std::string name = cable.lower + '-' + cable.upper;
    const bool is_one_of_several = links_.has(name + "#0") || ports_[{&from, &to}].size() > 1 ||
                                   ports_[{&to, &from}].size() > 1;

    if (is_one_of_several) name = parallel_name(name, hop, is_up);
    map.cables.try_emplace(links_.link(name), cable);
    return {links_.link(name), is_up};
  }

  /// The reverse name tells which cable, if it has the fabric file's port or a label such as
  /// cable2.
  std::string parallel_name(const std::string& ends, const Hop& hop, bool is_up) {
    const std::vector<std::string> labels = label_runs(hop.name);
    for (int number = 0; links_.has(fmt::format("{}#{}", ends, number)); ++number) {
      std::string name = fmt::format("{}#{}", ends, number);
      std::string port = fmt::format("cable{}", number);
      if (std::ranges::count(labels, port) == 0 && !blueprint_->ports.empty()) {
        const Fabric::Ports& ports = blueprint_->ports[links_.link(name)];
        port = as_dns_name(is_up ? ports.upper : ports.lower);
      }
      if (!port.empty() && std::ranges::count(labels, port) > 0) return name;
    }
    return ends + '@' + aliases_.cable_address(hop.address);
  }

  std::span<const TraceEnd> ends_;
  const Fabric* blueprint_;
  LinkTable& links_;
  SwitchAliases aliases_;
  std::map<std::pair<const Switch*, const Switch*>, std::set<std::string>> ports_;
  /// By the address that answered, and the switch before it.
  std::vector<std::map<const Switch*, std::optional<LinkDirection>>> steps_;
  std::vector<std::map<const Switch*, int>> host_links_;  ///< by rank, and its leaf
};

}  // namespace

TraceMap map_traces(std::vector<Trace> traces, std::span<const TraceEnd> ends,
                    const Fabric* blueprint, LinkTable& links) {
  drop_hops_in_hosts(traces, ends);
  return Mapper(traces, ends, blueprint, links).map;
}

Fabric traced_fabric(const TraceMap& map, std::span<const TraceEnd> ends,
                     std::span<const int> ranks) {
  Fabric fabric{.format = "traced"};
  std::map<std::string, int> nodes;
  for (const int rank : ranks) {
    if (fabric.hosts.empty() || fabric.hosts.back().name != ends[rank].host)
      fabric.hosts.push_back({ends[rank].host, fabric.nic_count()});
    ++fabric.hosts.back().nic_count;
    nodes[ends[rank].name] = fabric.nic_count();
    fabric.nics.push_back({.host = fabric.host_count() - 1});
  }
  for (const auto& [name, one] : map.switches) {
    nodes[name] = fabric.node_count();
    fabric.switches.push_back({.name = name, .tier = one.tier, .addresses = one.addresses});
  }
  for (const auto& [link, cable] : map.cables)
    fabric.links.push_back({nodes.at(cable.lower), nodes.at(cable.upper)});
  derive_structure(fabric);
  return fabric;
}

}  // namespace crosstalk
