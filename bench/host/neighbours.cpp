#include "bench/host/neighbours.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>

#include <algorithm>
#include <memory>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {

std::int64_t count_on_link(const std::string& interface, const std::set<std::string>& addresses) {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) throw RunError("cannot list the interfaces: {}", errno_text());
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner(first, ::freeifaddrs);
  const auto bits_of = [](const sockaddr* address) {
    return reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr;
  };
  return std::ranges::count_if(addresses, [&](const std::string& text) {
    in_addr peer{};
    if (::inet_pton(AF_INET, text.c_str(), &peer) != 1) return false;
    for (const ifaddrs* own = first; own != nullptr; own = own->ifa_next)
      if (own->ifa_name == interface && own->ifa_addr != nullptr &&
          own->ifa_addr->sa_family == AF_INET &&
          ((peer.s_addr ^ bits_of(own->ifa_addr)) & bits_of(own->ifa_netmask)) == 0)
        return true;
    return false;
  });
}

std::optional<std::int64_t> neighbour_table_size() {
  return to_integer(read_system_file("/proc/sys/net/ipv4/neigh/default/gc_thresh3").value_or(""));
}

}  // namespace crosstalk
