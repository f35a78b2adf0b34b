#include "lab/wiring.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "placement/fabric_routes.hpp"

namespace crosstalk {
namespace {

NamespaceSetup host_setup(int host) {
  return {.settings =
              {// Deep queues stop drops; equal, capped send buffers then share a link fairly.
               {"ipv4/tcp_wmem", "4096 262144 262144"},
               {"ipv4/tcp_slow_start_after_idle", "0"},
               {"ipv4/tcp_no_metrics_save", "1"}},
          .ip_commands = fmt::format("address add {0}/16 dev {1}\nlink set {1} up\n",
                                     management_address(host), lab_management_nic)};
}

NamespaceSetup switch_setup(int space) {
  return {.settings = {{"ipv4/ip_forward", "1"},
                       {"ipv4/icmp_ratelimit", "0"},
                       {"ipv4/icmp_errors_use_inbound_ifaddr", "1"},
                       // Addresses, protocol and ports. Policy 1 would reuse the sending socket's
                       // random hash across veth, and ports would not decide the path.
                       {"ipv4/fib_multipath_hash_policy", "3"},
                       {"ipv4/fib_multipath_hash_fields", "0x37"}},
          // Without it (before Linux 6.11) all switches hash alike, and differently at each boot.
          .optional_settings = {{"ipv4/fib_multipath_hash_seed", std::to_string(space + 1)}}};
}

void add_port(NamespaceSetup& setup, const Layout::Port& port, std::optional<Rate> rate) {
  // The bucket must hold a packet and a timer's slack, or the link falls short of its rate.
  constexpr double least_burst = 32 * kibibyte;
  constexpr double burst_seconds = 250e-6;
  setup.settings.emplace_back(fmt::format("ipv4/conf/{}/rp_filter", port.name), "0");
  setup.optional_settings.emplace_back(fmt::format("ipv6/conf/{}/disable_ipv6", port.name), "1");
  setup.ip_commands +=
      fmt::format("address add {0}/31 dev {1}\nlink set {1} up\n", port.address, port.name);
  if (!rate) return;
  setup.tc_commands += fmt::format(
      "qdisc add dev {} root tbf rate {:.0f}bit burst {:.0f} limit 16mb\n", port.name,
      rate->bits_per_second, std::max(least_burst, rate->bytes_per_second() * burst_seconds));
}

std::string way(const Layout::Port& from, const Layout::Port& to) {
  return fmt::format("via {} dev {}", to.address, from.name);
}

class Router {
 public:
  Router(const Fabric& fabric, const Layout& layout) : fabric_(fabric), layout_(layout) {}

  /// For a switch, or a NIC that has a namespace of its own.
  std::string forwarding(int node) {
    std::string commands;
    for (int nic = 0; nic < fabric_.nic_count(); ++nic) {
      const auto hops = routes_.next_hops(node, nic);
      if (hops.empty()) continue;
      commands += "route add " + address_of(nic);
      for (const auto& hop : hops) {
        const Layout::Cable& cable = layout_.cables()[hop.link];
        commands += " nexthop " + (hop.node == fabric_.links[hop.link].upper
                                       ? way(cable.lower, cable.upper)
                                       : way(cable.upper, cable.lower));
      }
      commands += '\n';
    }
    return commands;
  }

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
    return fmt::format("route add {} {} congctl cubic {}\n", to, way(cable.lower, cable.upper),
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

}  // namespace

std::string cabling_commands(const Fabric& fabric, const Layout& layout,
                             const std::vector<std::string>& namespaces) {
  std::string commands =
      fmt::format("link set lo up\nlink add {0} up type bridge\naddress add {1}/16 dev {0}\n",
                  lab_management_nic, management_address(-1));
  for (int host = 0; host < fabric.host_count(); ++host)
    commands += fmt::format("link add host{} master {} up type veth peer name {} netns {}\n", host,
                            lab_management_nic, lab_management_nic, namespaces[host]);
  // Two segments a packet: larger ones would not fit the token bucket.
  const auto end_at = [&](const Layout::Port& port) {
    return fmt::format("name {} netns {} mtu 9000 gso_max_size 19000", port.name,
                       namespaces[port.space]);
  };
  for (const Layout::Cable& cable : layout.cables())
    commands +=
        fmt::format("link add {} type veth peer {}\n", end_at(cable.lower), end_at(cable.upper));
  return commands;
}

std::vector<NamespaceSetup> namespace_setups(const Fabric& fabric, const Layout& layout) {
  std::vector<NamespaceSetup> setups;
  for (int space = 0; space < layout.space_count(); ++space) {
    auto& setup =
        setups.emplace_back(space < fabric.host_count() ? host_setup(space) : switch_setup(space));
    setup.settings.emplace_back("ipv4/conf/all/rp_filter", "0");
    setup.ip_commands += "link set lo up\n";
  }
  for (const Layout::Cable& cable : layout.cables()) {
    add_port(setups[cable.lower.space], cable.lower, cable.rate);
    add_port(setups[cable.upper.space], cable.upper, cable.rate);
  }
  Router router(fabric, layout);
  for (int host = 0; host < fabric.host_count(); ++host)
    setups[host].ip_commands += router.sending(fabric.hosts[host]);
  for (int node = 0; node < fabric.node_count(); ++node)
    if (layout.space_of(node) >= fabric.host_count())
      setups[layout.space_of(node)].ip_commands += router.forwarding(node);
  return setups;
}

}  // namespace crosstalk
