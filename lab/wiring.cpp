#include "lab/wiring.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace crosstalk {
namespace {

std::string address(int network, int index) {
  return fmt::format("198.{}.{}.{}", network, index / 256, index % 256);
}

/// Each cable is a /31.
std::string port_address(const Fabric& fabric, int link, int node) {
  return address(18, 2 * (link + 1) + (node == fabric.links[link].lower ? 0 : 1));
}

/// The launcher is host -1.
std::string management_address(int host) { return address(19, host + 2); }

std::string port_name(const Fabric& fabric, int link, int node) {
  return fabric.nodes[node].is_host ? lab_data_nic : fmt::format("port{}", link);
}

NamespaceSetup host_setup(int host) {
  return {.settings =
              {// Deep queues stop drops; equal, capped send buffers then share a link fairly.
               {"ipv4/tcp_wmem", "4096 262144 262144"},
               {"ipv4/tcp_slow_start_after_idle", "0"},
               {"ipv4/tcp_no_metrics_save", "1"}},
          .ip_commands = fmt::format("address add {0}/16 dev {1}\nlink set {1} up\n",
                                     management_address(host), lab_management_nic)};
}

NamespaceSetup switch_setup(int node) {
  return {.settings = {{"ipv4/ip_forward", "1"},
                       {"ipv4/conf/all/rp_filter", "0"},
                       {"ipv4/icmp_ratelimit", "0"},
                       {"ipv4/icmp_errors_use_inbound_ifaddr", "1"},
                       // Addresses, protocol and ports. Policy 1 would reuse the sending socket's
                       // random hash across veth, and ports would not decide the path.
                       {"ipv4/fib_multipath_hash_policy", "3"},
                       {"ipv4/fib_multipath_hash_fields", "0x37"}},
          // Without it (before Linux 6.11) all switches hash alike, and differently at each boot.
          .optional_settings = {{"ipv4/fib_multipath_hash_seed", std::to_string(node + 1)}}};
}

void add_port(NamespaceSetup& setup, const Fabric& fabric, int link, int node) {
  // The bucket must hold a packet and a timer's slack, or the link falls short of its rate.
  constexpr double least_burst = 32 * kibibyte;
  constexpr double burst_seconds = 250e-6;
  const Rate rate = fabric.links[link].rate;
  const std::string port = port_name(fabric, link, node);
  setup.settings.emplace_back(fmt::format("ipv4/conf/{}/rp_filter", port), "0");
  setup.optional_settings.emplace_back(fmt::format("ipv6/conf/{}/disable_ipv6", port), "1");
  setup.ip_commands += fmt::format("address add {0}/31 dev {1}\nlink set {1} up\n",
                                   port_address(fabric, link, node), port);
  setup.tc_commands += fmt::format(
      "qdisc add dev {} root tbf rate {:.0f}bit burst {:.0f} limit 16mb\n", port,
      rate.bits_per_second, std::max(least_burst, rate.bytes_per_second() * burst_seconds));
}

std::string next_hop(const Fabric& fabric, int link, int node) {
  return fmt::format("via {} dev {}",
                     port_address(fabric, link, fabric.links[link].other_end(node)),
                     port_name(fabric, link, node));
}

void add_routes_to(std::vector<NamespaceSetup>& setups, const Fabric& fabric, int host, int cable) {
  // The default congestion control differs between machines.
  setups[host].ip_commands +=
      fmt::format("route add 198.18.0.0/16 {} congctl cubic\n", next_hop(fabric, cable, host));
  const auto next_links = fabric.next_links_towards(host);
  for (int node = fabric.host_count(); node < std::ssize(fabric.nodes); ++node) {
    if (next_links[node].empty() || next_links[node].front() == cable) continue;
    std::string& commands = setups[node].ip_commands;
    commands += "route add " + port_address(fabric, cable, host);
    for (const int link : next_links[node]) commands += " nexthop " + next_hop(fabric, link, node);
    commands += '\n';
  }
}

}  // namespace

std::string cabling_commands(const Fabric& fabric, const std::vector<std::string>& namespaces) {
  std::string commands =
      fmt::format("link set lo up\nlink add {0} up type bridge\naddress add {1}/16 dev {0}\n",
                  lab_management_nic, management_address(-1));
  for (int host = 0; host < fabric.host_count(); ++host)
    commands += fmt::format("link add host{} master {} up type veth peer name {} netns {}\n", host,
                            lab_management_nic, lab_management_nic, namespaces[host]);
  for (int link = 0; link < std::ssize(fabric.links); ++link) {
    // Two segments a packet: larger ones would not fit the token bucket.
    const auto end_at = [&](int node) {
      return fmt::format("name {} netns {} mtu 9000 gso_max_size 19000",
                         port_name(fabric, link, node), namespaces[node]);
    };
    commands += fmt::format("link add {} type veth peer {}\n", end_at(fabric.links[link].lower),
                            end_at(fabric.links[link].upper));
  }
  return commands;
}

std::vector<NamespaceSetup> node_setups(const Fabric& fabric) {
  const auto links_at = fabric.links_by_node();
  std::vector<NamespaceSetup> setups;
  for (int node = 0; node < std::ssize(fabric.nodes); ++node) {
    auto& setup =
        setups.emplace_back(fabric.nodes[node].is_host ? host_setup(node) : switch_setup(node));
    setup.ip_commands += "link set lo up\n";
    for (const int link : links_at[node]) add_port(setup, fabric, link, node);
  }
  for (int host = 0; host < fabric.host_count(); ++host)
    add_routes_to(setups, fabric, host, links_at[host].front());
  return setups;
}

std::string hosts_file(const Fabric& fabric, const std::string& launcher) {
  std::string text = fmt::format("127.0.0.1 localhost\n{} {}\n", management_address(-1), launcher);
  for (int host = 0; host < fabric.host_count(); ++host)
    text += fmt::format("{} {}\n", management_address(host), fabric.nodes[host].name);
  return text;
}

}  // namespace crosstalk
