#include "lab/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "lab/lid_routes.hpp"
#include "lab/relay.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {
namespace {

NamespaceSetup host_setup(int host, const LabOptions& options) {
  return {.settings =
              {// Deep queues stop drops; equal, capped send buffers then share a link fairly.
               {"ipv4/tcp_wmem", "4096 262144 262144"},
               {"ipv4/tcp_slow_start_after_idle", "0"},
               {"ipv4/tcp_no_metrics_save", "1"},
               {"ipv4/tcp_ecn", options.ecn ? "1" : "2"}},
          .ip_commands = fmt::format("address add {0}/16 dev {1}\nlink set {1} up\n",
                                     management_address(host), lab_management_nic)};
}

NamespaceSetup switch_setup(int space, const LabOptions& options) {
  return {.settings = {{"ipv4/ip_forward", "1"},
                       // 6168 is Linux's default, which limits "time exceeded" among others.
                       {"ipv4/icmp_ratemask", options.limit_icmp ? "6168" : "0"},
                       {"ipv4/icmp_errors_use_inbound_ifaddr", "1"},
                       // Addresses, protocol and ports. Policy 1 would reuse the sending socket's
                       // random hash across veth, and ports would not decide the path.
                       {"ipv4/fib_multipath_hash_policy", "3"},
                       {"ipv4/fib_multipath_hash_fields", "0x37"}},
          // Without it (before Linux 6.11) all switches hash alike, and differently at each boot.
          .optional_settings = {{"ipv4/fib_multipath_hash_seed", std::to_string(space + 1)}},
          .ip_commands = options.silent_switches ? "rule add iif lo ipproto 1 blackhole\n" : ""};
}

/// Under the token bucket, classes that may all borrow without limit do so in order of priority.
std::string class_commands(const std::string& port, Rate rate) {
  constexpr std::string_view unlimited = "ceil 100gbit cburst 4mb quantum 20000";
  std::string commands = fmt::format(
      "qdisc add dev {0} parent 1:1 handle 2: htb default 10\n"
      "class add dev {0} parent 2: classid 2:1 htb rate 100gbit burst 4mb {1}\n",
      port, unlimited);
  for (int each = 0; each < lab_classes; ++each) {
    commands += fmt::format(
        "class add dev {} parent 2:1 classid 2:1{} htb rate {:.0f}bit prio {} {}\n", port, each,
        lab_class_floor * rate.bits_per_second, lab_classes - 1 - each, unlimited);
    if (each > 0)
      commands += fmt::format(
          "filter add dev {} parent 2: protocol ip prio 1 u32 match ip tos {:#x} 0xe0 flowid "
          "2:1{}\n",
          port, each << 5, each);
  }
  return commands;
}

void add_port(NamespaceSetup& setup, const Layout::Port& port, std::optional<Rate> rate) {
  setup.settings.emplace_back(fmt::format("ipv4/conf/{}/rp_filter", port.name), "0");
  setup.optional_settings.emplace_back(fmt::format("ipv6/conf/{}/disable_ipv6", port.name), "1");
  setup.ip_commands +=
      fmt::format("address add {0}/31 dev {1}\nlink set {1} up\n", port.address, port.name);
  if (!rate) return;
  setup.tc_commands +=
      fmt::format("qdisc add dev {} root handle 1: tbf rate {:.0f}bit burst {:.0f} limit 16mb\n",
                  port.name, rate->bits_per_second, burst_bytes(*rate));
  setup.class_commands += class_commands(port.name, *rate);
}

std::string next_hop(const Layout::Port& from, const Layout::Port& to) {
  return fmt::format("via {} dev {}", to.address, from.name);
}

class HostRouter {
 public:
  HostRouter(const Fabric& fabric, const Layout& layout) : fabric_(fabric), layout_(layout) {}

  /// A packet leaves by the NIC that has its source address, or not at all.
  std::string sending(const Fabric::Host& host) {
    std::string commands;
    const int end = host.first_nic + host.nic_count;
    for (int nic = host.first_nic; nic < end; ++nic)
      commands += route(lab_data_network, nic, fmt::format("metric {}", fabric_.rail_of(nic)));
    if (host.nic_count == 1) return commands;
    for (int nic = host.first_nic; nic < end; ++nic) commands += own_table(nic);
    for (int to = 0; to < fabric_.nic_count(); ++to)
      if (to < host.first_nic || to >= end) commands += route(address_of(to), nearest(host, to));
    // MPI needs every pair of ranks connected. Its messages to another rail change NIC in the host.
    for (const char* port : {"sport", "dport"})
      commands += fmt::format("rule add priority 200 ipproto 6 {} {}-{} lookup main\n", port,
                              first_mpi_port, first_mpi_port + mpi_port_count - 1);
    return commands;
  }

 private:
  [[nodiscard]] const std::string& address_of(int nic) const {
    return layout_.host_cable(nic).lower.address;
  }

  /// The default congestion control differs between machines.
  [[nodiscard]] std::string route(std::string_view to, int nic, std::string_view more = "") const {
    const Layout::Cable& cable = layout_.host_cable(nic);
    return fmt::format("route add {} {} congctl cubic {}\n", to, next_hop(cable.lower, cable.upper),
                       more);
  }

  std::string own_table(int nic) {
    const std::string table = fmt::format("table {}", 1000 + fabric_.rail_of(nic));
    std::string commands = fmt::format(
        "rule add priority 100 from {0} {1}\nrule add priority 300 from {0} to {2} unreachable\n",
        address_of(nic), table, lab_data_network);
    for (int to = 0; to < fabric_.nic_count(); ++to)
      if (fabric_.nics[to].host != fabric_.nics[nic].host && routes_.hops(nic, to))
        commands += route(address_of(to), nic, table);
    return commands;
  }

  /// The NIC for a sender that has chosen none: on the destination's rail, if that reaches it.
  int nearest(const Fabric::Host& host, int to) {
    for (int step = 0; step < host.nic_count; ++step) {
      const int nic = host.first_nic + (fabric_.rail_of(to) + step) % host.nic_count;
      if (routes_.hops(nic, to)) return nic;
    }
    return host.first_nic;
  }

  const Fabric& fabric_;
  const Layout& layout_;
  Routes routes_{fabric_};
};

/// Each member has a table of its own. Where that has no route, the bond's hash picks another.
std::string member_routes(const WorkingLinks& working, const std::vector<int>& members, int nic,
                          std::span<const Adjacency::Neighbour> hops, const std::string& to) {
  std::string commands;
  for (int member = 0; member < std::ssize(members); ++member) {
    const auto hop = std::ranges::find(
        hops, members[member], [&](const auto& each) { return working.numbers[each.link]; });
    commands += fmt::format(
        "route replace {} table {}\n",
        hop == hops.end() ? "throw " + to : to + ' ' + working.next_hop_from(nic, hop->link),
        mark_of_member(member));
  }
  return commands;
}

void add_nic(std::vector<NamespaceSetup>& setups, const Fabric& fabric, const Layout& layout,
             const LabOptions& options, int nic) {
  const auto members = options.rdma ? std::ssize(layout.bonded_links(nic)) : 0;
  for (int member = 0; member < members; ++member)
    setups[layout.space_of(nic)].ip_commands +=
        fmt::format("rule add fwmark {0} table {0}\n", mark_of_member(member));
  const Layout::Cable& cable = layout.host_cable(nic);
  NamespaceSetup& host = setups[cable.lower.space];
  // Their packets to another port of the host cross the fabric.
  if (options.infiniband || members > 0)
    host.settings.emplace_back(fmt::format("ipv4/conf/{}/accept_local", cable.lower.name), "1");
  if (options.infiniband) host.ip_commands += lid_port_commands(cable, fabric.rail_of(nic));
}

}  // namespace

WorkingLinks::WorkingLinks(Fabric whole, const Layout& layout, const std::set<int>& down)
    : fabric(std::move(whole)), cables(layout.cables()), numbers(fabric.links.size()) {
  std::iota(numbers.begin(), numbers.end(), 0);
  for (auto link = down.rbegin(); link != down.rend(); ++link) {
    fabric.links.erase(fabric.links.begin() + *link);
    cables.erase(cables.begin() + *link);
    numbers.erase(numbers.begin() + *link);
    if (!fabric.ports.empty()) fabric.ports.erase(fabric.ports.begin() + *link);
  }
}

std::string WorkingLinks::next_hop_from(int node, int link) const {
  const Layout::Cable& cable = cables[link];
  return node == fabric.links[link].lower ? next_hop(cable.lower, cable.upper)
                                          : next_hop(cable.upper, cable.lower);
}

std::string cabling_commands(const FaultyFabric& built, const LabOptions& options,
                             const Layout& layout, const std::vector<std::string>& namespaces) {
  std::string commands =
      fmt::format("link set lo up\nlink add {0} up type bridge\naddress add {1}/16 dev {0}\n",
                  lab_management_nic, management_address(-1));
  for (int host = 0; host < built.fabric.host_count(); ++host)
    commands += fmt::format("link add host{} master {} up type veth peer name {} netns {}\n", host,
                            lab_management_nic, lab_management_nic, namespaces[host]);
  for (int link = 0; link < std::ssize(layout.cables()); ++link) {
    const bool relayed = is_relayed(built, options, link);
    // Two segments a packet would overfill the relay's frames, and more the token bucket.
    const auto end_at = [&](const Layout::Port& port) {
      return fmt::format("name {} netns {} mtu {} txqueuelen 20000 {}", port.name,
                         namespaces[port.space],
                         built.mtus.contains(link) ? built.mtus.at(link) : lab_mtu,
                         relayed ? "gso_max_segs 1" : "gso_max_size 19000");
    };
    const auto connect = [&](const Layout::Port& one, const Layout::Port& other) {
      commands += fmt::format("link add {} type veth peer {}\n", end_at(one), end_at(other));
    };
    const Layout::Cable& cable = layout.cables()[link];
    if (relayed) {
      connect(cable.lower, {layout.space_count(), relay_port(LinkDirection::up(link))});
      connect(cable.upper, {layout.space_count(), relay_port(LinkDirection::down(link))});
    } else {
      connect(cable.lower, cable.upper);
    }
  }
  return commands;
}

std::vector<NamespaceSetup> namespace_setups(const FaultyFabric& built, const LabOptions& options,
                                             const Layout& layout) {
  const Fabric& fabric = built.fabric;
  std::vector<NamespaceSetup> setups;
  for (int space = 0; space < layout.space_count(); ++space) {
    auto& setup = setups.emplace_back(space < fabric.host_count() ? host_setup(space, options)
                                                                  : switch_setup(space, options));
    setup.settings.emplace_back("ipv4/conf/all/rp_filter", "0");
    setup.ip_commands += "link set lo up\n";
  }
  setups.push_back({.optional_settings = {{"ipv6/conf/all/disable_ipv6", "1"}}});
  for (int link = 0; link < std::ssize(layout.cables()); ++link) {
    const Layout::Cable& cable = layout.cables()[link];
    const bool relayed = is_relayed(built, options, link);
    for (const Layout::Port* port : {&cable.lower, &cable.upper})
      add_port(setups[port->space], *port, relayed ? std::nullopt : cable.rate);
    if (relayed)
      setups.back().ip_commands +=
          fmt::format("link set {} up\nlink set {} up\n", relay_port(LinkDirection::up(link)),
                      relay_port(LinkDirection::down(link)));
  }
  HostRouter router(fabric, layout);
  for (int host = 0; host < fabric.host_count(); ++host)
    setups[host].ip_commands += router.sending(fabric.hosts[host]);
  for (int nic = 0; nic < fabric.nic_count(); ++nic) add_nic(setups, fabric, layout, options, nic);
  for (const auto& [space, commands] : forwarding_commands(fabric, layout, {}))
    setups[space].ip_commands += commands;
  return setups;
}

std::map<int, std::string> forwarding_commands(const Fabric& fabric, const Layout& layout,
                                               const std::set<int>& down) {
  const WorkingLinks working(fabric, layout, down);
  Routes routes(working.fabric);
  std::map<int, std::string> commands;
  for (int node = 0; node < fabric.node_count(); ++node) {
    if (layout.space_of(node) < fabric.host_count()) continue;
    for (int nic = 0; nic < fabric.nic_count(); ++nic) {
      if (nic == node) continue;
      const auto hops = routes.next_hops(node, nic);
      const std::string& to = layout.host_cable(nic).lower.address;
      std::string next_hops;
      for (const auto& hop : hops) next_hops += " nexthop " + working.next_hop_from(node, hop.link);
      std::string& own = commands[layout.space_of(node)];
      own +=
          fmt::format("route replace {}{}{}\n", hops.empty() ? "unreachable " : "", to, next_hops);
      if (fabric.is_nic(node))
        own += member_routes(working, layout.bonded_links(node), node, hops, to);
    }
  }
  return commands;
}

}  // namespace crosstalk
