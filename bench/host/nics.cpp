#include "bench/host/nics.hpp"

#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <map>
#include <memory>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

/// The name of a folder's first entry, or nothing.
std::string first_entry(const fs::path& folder) {
  std::error_code ignored;
  const fs::directory_iterator entry(folder, ignored);
  return entry == fs::directory_iterator() ? "" : entry->path().filename().string();
}

Nic describe(const std::string& name, unsigned flags) {
  const fs::path folder = fs::path("/sys/class/net") / name;
  std::error_code ignored;
  Nic nic{.name = name,
          .is_up = (flags & IFF_UP) != 0 && (flags & IFF_RUNNING) != 0,
          .is_loopback = (flags & IFF_LOOPBACK) != 0,
          // A bond has no device of its own, and stands for those of its ports.
          .is_physical =
              fs::exists(folder / "device", ignored) || fs::exists(folder / "bonding", ignored),
          .rdma_device = first_entry(folder / "device/infiniband")};
  const auto megabits = to_integer(read_system_file(folder / "speed").value_or(""));
  if (megabits > 0) nic.rate = Rate{static_cast<double>(*megabits) * 1e6};
  return nic;
}

/// IPv4 is preferred. A link-local IPv6 address would not cross a router.
void offer_address(Nic& nic, const sockaddr* address) {
  if (address == nullptr || (nic.address && nic.address->family() == AF_INET)) return;
  const auto* as_ipv6 = reinterpret_cast<const sockaddr_in6*>(address);
  if (address->sa_family == AF_INET || (address->sa_family == AF_INET6 && !nic.address &&
                                        !IN6_IS_ADDR_LINKLOCAL(&as_ipv6->sin6_addr)))
    nic.address = SocketAddress(*address);
}

}  // namespace

std::vector<Nic> list_nics() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) throw RunError("cannot list the interfaces: {}", errno_text());
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner(first, ::freeifaddrs);
  std::map<std::string, Nic> by_name;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const std::string name(split(entry->ifa_name, ':').front());  // "eth0:1" labels an address
    if (!by_name.contains(name)) by_name[name] = describe(name, entry->ifa_flags);
    offer_address(by_name[name], entry->ifa_addr);
  }
  std::vector<Nic> nics;
  nics.reserve(by_name.size());
  for (auto& [name, nic] : by_name) nics.push_back(std::move(nic));
  return nics;
}

bool has_rdma_device() { return !first_entry("/sys/class/infiniband").empty(); }

Nic find_nic(const std::vector<Nic>& nics, const std::string& name) {
  std::vector<std::string> names;
  for (const Nic& nic : nics) {
    names.push_back(nic.name);
    if (nic.name != name && (name.empty() || nic.rdma_device != name)) continue;
    if (!nic.is_up) throw InputError("{} is down; bring it up, or choose another", nic.name);
    return nic;
  }
  refuse_unknown("interface", name, names);
}

Nic choose_nic(const std::vector<Nic>& nics, bool is_single_host) {
  const auto merit = [](const Nic& nic) {
    return std::pair(nic.is_physical, nic.rate.value_or(Rate{}).bits_per_second);
  };
  const Nic* best = nullptr;
  for (const Nic& nic : nics)
    if (nic.is_up && nic.address && nic.is_loopback == is_single_host &&
        (best == nullptr || merit(nic) > merit(*best)))
      best = &nic;
  return best == nullptr ? Nic{} : *best;
}

}  // namespace crosstalk
