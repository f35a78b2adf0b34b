#include "bench/host/neighbours.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <vector>

#include "bench/host/nics.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {

std::int64_t count_on_link(const std::string& interface, const std::set<std::string>& addresses) {
  const auto bits_of = [](const sockaddr* address) {
    return reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr;
  };
  struct Subnet {
    in_addr_t address;
    in_addr_t mask;
  };
  std::vector<Subnet> subnets;
  for_each_address([&](const std::string& name, const ifaddrs& own) {
    if (name == interface && own.ifa_addr != nullptr && own.ifa_addr->sa_family == AF_INET)
      subnets.push_back({bits_of(own.ifa_addr), bits_of(own.ifa_netmask)});
  });
  return std::ranges::count_if(addresses, [&](const std::string& text) {
    in_addr peer{};
    if (::inet_pton(AF_INET, text.c_str(), &peer) != 1) return false;
    return std::ranges::any_of(subnets, [&](const Subnet& subnet) {
      return ((peer.s_addr ^ subnet.address) & subnet.mask) == 0;
    });
  });
}

std::optional<std::int64_t> neighbour_table_size() {
  return to_integer(read_system_file("/proc/sys/net/ipv4/neigh/default/gc_thresh3").value_or(""));
}

}  // namespace crosstalk
