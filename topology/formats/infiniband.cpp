#include "topology/formats/infiniband.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// In Gb/s a lane. Line coding and error correction take the difference.
struct Speed {
  std::string_view name;
  double signalling;
  double payload;
};
constexpr auto speeds = std::to_array<Speed>({{"SDR", 2.5, 2},
                                              {"DDR", 5, 4},
                                              {"QDR", 10, 8},
                                              {"FDR10", 10.3125, 10},
                                              {"FDR", 14.0625, 13.64},
                                              {"EDR", 25.78125, 25},
                                              {"HDR", 53.125, 50},
                                              {"NDR", 106.25, 100},
                                              {"XDR", 212.5, 200}});

bool mentions(std::string_view description, std::string_view lower_word) {
  return lower(description).find(lower_word) != std::string::npos;
}

bool is_aggregation_node(const Subnet::Node& node) {
  return node.kind == Subnet::Kind::adapter && mentions(node.description, "aggregation node");
}

bool is_host_adapter(const Subnet::Node& node) {
  return node.kind == Subnet::Kind::adapter && !is_aggregation_node(node);
}

struct AdapterName {
  std::string host;
  std::string device;
};

/// By convention "HOST DEVICE". Empty where the adapter has its maker's text, or no host's name
/// yet.
AdapterName name_in(std::string_view description) {
  const auto parts = words(description);
  if (parts.empty() || lower(split(parts.front(), '.').front()) == "localhost") return {};
  // Some sites put the host's name before the maker's text, which begins with a model such as
  // MT4119.
  if (parts.size() > 1 && parts[1].starts_with("MT") && to_integer(parts[1].substr(2)) &&
      !mentions(parts[0], "mellanox"))
    return {std::string(parts.front())};
  for (const auto* maker : {"mellanox", "connectx", "infinihost", "qlogic", "bluefield"})
    if (parts.size() > 2 && mentions(description, maker)) return {};
  return {std::string(parts.front()), std::string(trim(description.substr(parts.front().size())))};
}

/// Managed switches say "MF0;NAME:MODEL/U1", with a slot such as "/L01" in a chassis.
std::string switch_name_in(std::string_view description) {
  const auto model = description.rfind(':');
  if (!description.starts_with("MF0;") || model == std::string_view::npos)
    return std::string(description);
  std::string_view slot =
      description.substr(std::min(description.find('/', model), description.size()));
  if (slot.ends_with("/U1")) slot.remove_suffix(3);
  return std::string(description.substr(4, model - 4)).append(slot);
}

std::map<int, Subnet::Port> ports_of(const Subnet::Node& node) {
  return node.ports.empty() ? std::map<int, Subnet::Port>{{1, {}}} : node.ports;
}

/// Adapters that claim one device of one host cannot all be right, so none keeps its name.
std::map<std::uint64_t, AdapterName> trusted_names(
    const std::map<std::uint64_t, Subnet::Node>& nodes) {
  std::set<std::tuple<std::string, std::string, int>> claimed;
  std::set<std::string> disputed;
  std::map<std::uint64_t, AdapterName> names;
  for (const auto& [key, node] : nodes) {
    const AdapterName name = is_host_adapter(node) ? name_in(node.description) : AdapterName{};
    if (name.host.empty()) continue;
    names[key] = name;
    for (const auto& port : ports_of(node))
      if (!claimed.emplace(name.host, name.device, port.first).second && !name.device.empty())
        disputed.insert(name.host);
  }
  std::erase_if(names, [&](const auto& entry) { return disputed.contains(entry.second.host); });
  return names;
}

}  // namespace

std::optional<Rate> infiniband_rate(int lanes, std::string_view speed) {
  const auto* found = std::ranges::find(speeds, speed, &Speed::name);
  if (found == speeds.end() || lanes < 1) return std::nullopt;
  return Rate{std::round(lanes * found->payload * 1e9)};
}

std::string_view infiniband_speed(double lane_gbps) {
  for (const Speed& speed : speeds)
    if (std::abs(lane_gbps - speed.signalling) < 0.1) return speed.name;
  return "";
}

bool is_aside(std::string_view line) {
  constexpr auto starts = std::to_array<std::string_view>(
      {"#", "Chassis", "Non-Chassis", "Hostname:", "ibwarn", "iberror", "src/", "../", "DR path"});
  return std::ranges::any_of(starts, [&](auto start) { return line.starts_with(start); }) ||
         line.find("query_smp.c") != std::string_view::npos;
}

void Subnet::connect(End one, End other, std::optional<Rate> rate) {
  for (const auto& [own, peer] : {std::pair{one, other}, {other, one}}) {
    Cable& cable = cables_.try_emplace(own, Cable{peer, rate}).first->second;
    if (cable.peer != peer)
      throw InputError(
          "port {} of '{}' is also cabled to port {} of '{}'; the fabric may have changed during "
          "the scan, so scan it again",
          own.port, nodes_[own.node].description, cable.peer.port,
          nodes_[cable.peer.node].description);
    if (rate && cable.rate && rate != cable.rate && own == one) ++disputed_rates_;
    if (rate) cable.rate = std::min(*rate, cable.rate.value_or(*rate));
    nodes_[own.node].ports.try_emplace(own.port);
  }
}

std::map<Subnet::End, Assembly::Part> Subnet::add_adapters(Assembly& assembly) const {
  const auto names = trusted_names(nodes_);
  std::map<std::uint64_t, std::string> host_of_system;
  for (const auto& [key, name] : names)
    if (nodes_.at(key).system_guid != 0)
      host_of_system.emplace(nodes_.at(key).system_guid, name.host);
  std::map<End, Assembly::Part> parts;
  int nameless = 0;
  for (const auto& [key, node] : nodes_) {
    if (!is_host_adapter(node)) continue;
    AdapterName name{fmt::format("H-{:016x}", node.system_guid != 0 ? node.system_guid : key)};
    if (names.contains(key))
      name = names.at(key);
    else if (host_of_system.contains(node.system_guid))
      name.host = host_of_system.at(node.system_guid);
    else
      ++nameless;
    for (const auto& [number, port] : ports_of(node))
      parts[{key, number}] = assembly.add_nic(name.host, {.device = name.device,
                                                          .port = number,
                                                          .lid = port.lid,
                                                          .guid = node.guid,
                                                          .port_guid = port.guid});
  }
  if (nameless > 0)
    assembly.fabric.notes.push_back(fmt::format(
        "The host is not known for {} with a default or repeated description. Each card is "
        "counted as a host called H-GUID, and matched to a rank by its GUID.",
        counted(nameless, "adapter")));
  return parts;
}

std::map<std::uint64_t, Assembly::Part> Subnet::add_switches(Assembly& assembly) const {
  std::map<std::string, int> uses;
  for (const auto& [key, node] : nodes_)
    ++uses[lower(node.kind == Kind::network_switch ? switch_name_in(node.description)
                                                   : name_in(node.description).host)];
  std::map<std::uint64_t, int> inner_ports;
  for (const auto& [end, cable] : cables_)
    if (is_aggregation_node(nodes_.at(cable.peer.node))) ++inner_ports[end.node];
  std::map<std::uint64_t, Assembly::Part> parts;
  for (const auto& [key, node] : nodes_) {
    if (node.kind != Kind::network_switch) continue;
    std::string name = switch_name_in(node.description);
    if (name.empty() || uses[lower(name)] > 1) name = fmt::format("S-{:016x}", key);
    // All of a switch's ports have its one LID.
    parts[key] =
        assembly.add_switch({.name = name,
                             .ports = std::max(node.port_count - inner_ports[key], 0),
                             .guid = key,
                             .lid = node.ports.empty() ? 0 : node.ports.begin()->second.lid});
  }
  return parts;
}

void Subnet::add_notes(Fabric& fabric) const {
  const auto unlisted = std::ranges::count_if(nodes_, [](const auto& entry) {
    return !entry.second.is_listed && !is_aggregation_node(entry.second);
  });
  if (unlisted > 0)
    fabric.notes.push_back(
        fmt::format("The file may be partial: it names {} only as the far end of a cable.",
                    counted(unlisted, "node")));
  if (disputed_rates_ > 0)
    fabric.notes.push_back(
        fmt::format("The two ends report different rates for {}; the lower is used.",
                    counted(disputed_rates_, "link")));
}

Assembly Subnet::assemble() const {
  Assembly assembly;
  assembly.fabric.forwarding = Forwarding::static_routes;
  const auto nics = add_adapters(assembly);
  const auto switches = add_switches(assembly);
  const auto tally = [&](const Node& node) -> Fabric::LeftOut& {
    return assembly.left_out(node.kind == Kind::router ? "routers to other subnets"
                                                       : "aggregation nodes inside switches");
  };
  const auto is_kept = [](const Node& node) {
    return node.kind == Kind::network_switch || is_host_adapter(node);
  };
  for (const auto& [key, node] : nodes_)
    if (!is_kept(node) && node.is_listed) ++tally(node).nics;
  const auto end_of = [&](const End& end) {
    return Assembly::End{switches.contains(end.node) ? switches.at(end.node) : nics.at(end),
                         std::to_string(end.port)};
  };
  for (const auto& [end, cable] : cables_) {
    if (cable.peer < end) continue;
    const Node& one = nodes_.at(end.node);
    const Node& other = nodes_.at(cable.peer.node);
    if (is_kept(one) && is_kept(other))
      assembly.add_cable(end_of(end), end_of(cable.peer), cable.rate);
    else
      ++tally(is_kept(one) ? other : one).links;
  }
  add_notes(assembly.fabric);
  return assembly;
}

}  // namespace crosstalk
