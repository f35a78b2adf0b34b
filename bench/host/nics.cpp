#include "bench/host/nics.hpp"

#include <net/if.h>

#include <algorithm>
#include <map>
#include <memory>

#include "bench/host/machine.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

/// Never under `sysfs_root`, whose interfaces may be those of another namespace.
fs::path own_folder_of(const std::string& interface) {
  return fs::path("/sys") / sysfs_interfaces / interface;
}

Nic describe(const std::string& name, unsigned flags) {
  const fs::path folder = own_folder_of(name);
  std::error_code ignored;
  return {.name = name,
          .rate = read_interface_rate(folder),
          // The flags follow the carrier only after up to a second.
          .is_up = (flags & IFF_UP) != 0 && (flags & IFF_RUNNING) != 0 &&
                   read_system_file(folder / "carrier") != "0",
          .is_loopback = (flags & IFF_LOOPBACK) != 0,
          // A bond has no device of its own, and stands for those of its ports.
          .is_physical =
              fs::exists(folder / "device", ignored) || fs::exists(folder / "bonding", ignored)};
}

/// IPv4 is preferred. A link-local IPv6 address would not cross a router.
void offer_address(Nic& nic, const sockaddr* address) {
  if (address == nullptr || (nic.address && nic.address->family() == AF_INET)) return;
  const auto* as_ipv6 = reinterpret_cast<const sockaddr_in6*>(address);
  if (address->sa_family == AF_INET || (address->sa_family == AF_INET6 && !nic.address &&
                                        !IN6_IS_ADDR_LINKLOCAL(&as_ipv6->sin6_addr)))
    nic.address = SocketAddress(*address);
}

/// DEVICE alone means its first active port.
std::optional<RdmaPort> find_port(std::string_view name, const std::vector<RdmaPort>& ports) {
  const auto parts = split(name, ':');
  std::optional<RdmaPort> found;
  for (const RdmaPort& port : ports)
    if (port.device == parts[0] && (parts.size() == 1 || to_integer(parts[1]) == port.number) &&
        (!found || (!found->is_active() && port.is_active())))
      found = port;
  if (!found || parts.size() > 3) return std::nullopt;
  if (parts.size() == 3) found->named_gid = parse_integer(parts[2], 0, 255);
  return found;
}

std::optional<RdmaPort> port_under(const std::string& interface, std::vector<RdmaPort> ports) {
  for (RdmaPort& port : ports) {
    if (port.interface != interface &&
        std::ranges::find(port.gids, interface, &Gid::interface) == port.gids.end())
      continue;
    port.interface = interface;
    return port;
  }
  return std::nullopt;
}

}  // namespace

void Nic::require_working() const {
  if (!absent_because.empty()) throw InputError("{}", absent_because);
  if (is_up || name.empty()) return;
  throw InputError(
      "{} is {}; check its cable and switch port, leave this host out, or name other NICs with "
      "--nic",
      label(), state());
}

std::string Nic::fault_now() const {
  if (rdma) {
    std::string state = rdma->state_now();
    return state == "active" ? "" : state;
  }
  // The state follows the carrier only after up to a second.
  const fs::path folder = own_folder_of(name);
  const auto carrier = read_system_file(folder / "carrier");
  return (carrier ? carrier == "0" : read_system_file(folder / "operstate") == "down") ? "down"
                                                                                       : "";
}

std::int64_t Nic::bytes_received() const {
  return to_integer(read_system_file(own_folder_of(name) / "statistics/rx_bytes").value_or(""))
      .value_or(0);
}

std::optional<Rate> read_interface_rate(const fs::path& folder) {
  const auto megabits = to_integer(read_system_file(folder / "speed").value_or("")).value_or(0);
  if (megabits <= 0) return std::nullopt;
  return Rate{static_cast<double>(megabits) * 1e6};
}

void for_each_address(const std::function<void(const std::string&, const ifaddrs&)>& visit) {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) throw RunError("cannot list the interfaces: {}", errno_text());
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner(first, ::freeifaddrs);
  // "eth0:1" labels an address of eth0.
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next)
    visit(std::string(split(entry->ifa_name, ':').front()), *entry);
}

std::vector<Nic> list_interfaces() {
  std::map<std::string, Nic> by_name;
  for_each_address([&](const std::string& name, const ifaddrs& entry) {
    if (!by_name.contains(name)) by_name[name] = describe(name, entry.ifa_flags);
    offer_address(by_name[name], entry.ifa_addr);
  });
  std::vector<Nic> nics;
  nics.reserve(by_name.size());
  for (auto& [name, nic] : by_name) nics.push_back(std::move(nic));
  return nics;
}

Nic nic_on(const RdmaPort& port, const std::vector<Nic>& interfaces) {
  const auto interface = std::ranges::find(interfaces, port.interface, &Nic::name);
  Nic nic = interface != interfaces.end() ? *interface : Nic { .name = port.device };
  nic.is_up = port.is_active();
  // A bond's RDMA device states the rate of one of its cables, and its interface the sum.
  nic.rate = port.is_ethernet && nic.rate ? nic.rate : port.rate;
  nic.rdma = port;
  return nic;
}

Nic find_nic(std::string_view name, const std::vector<Nic>& interfaces,
             const std::vector<RdmaPort>& ports) {
  if (const auto port = find_port(name, ports)) return nic_on(*port, interfaces);
  std::vector<std::string> names;
  names.reserve(ports.size() + interfaces.size());
  for (const RdmaPort& port : ports) names.push_back(port.name());
  for (const Nic& nic : interfaces) {
    names.push_back(nic.name);
    if (nic.name != name) continue;
    const auto port = port_under(nic.name, ports);
    return port ? nic_on(*port, interfaces) : nic;
  }
  refuse_unknown("NIC", name, names);
}

Nic choose_interface(const std::vector<Nic>& interfaces, bool is_single_host) {
  const auto merit = [](const Nic& nic) {
    return std::pair(nic.is_physical, nic.rate.value_or(Rate{}).bits_per_second);
  };
  const Nic* best = nullptr;
  for (const Nic& nic : interfaces)
    if (nic.is_up && nic.address && nic.is_loopback == is_single_host &&
        (best == nullptr || merit(nic) > merit(*best)))
      best = &nic;
  return best == nullptr ? Nic{} : *best;
}

std::vector<Nic> choose_interfaces(const std::vector<Nic>& interfaces, const std::string& control,
                                   const std::string& outward) {
  const Nic best = choose_interface(interfaces, false);
  std::vector<Nic> alike;
  std::ranges::copy_if(interfaces, std::back_inserter(alike), [&](const Nic& nic) {
    return nic.is_up && nic.address && !nic.is_loopback && nic.is_physical == best.is_physical &&
           nic.rate == best.rate && nic.address->family() == best.address->family();
  });
  if (alike.size() > 1) std::erase_if(alike, [&](const Nic& nic) { return nic.name == control; });
  if (alike.size() > 2) std::erase_if(alike, [&](const Nic& nic) { return nic.name == outward; });
  return alike.empty() ? std::vector{best} : alike;
}

}  // namespace crosstalk
