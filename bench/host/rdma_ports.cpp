#include "bench/host/rdma_ports.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "bench/host/machine.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

std::string contents(const fs::path& file) { return read_system_file(file).value_or(""); }

/// "4: ACTIVE" as "active".
std::string state_word(const fs::path& file) { return lower(split(contents(file), ':').back()); }

std::string linked_name(const fs::path& link) {
  std::error_code ignored;
  return fs::read_symlink(link, ignored).filename().string();
}

fs::path port_folder(const RdmaPort& port) {
  return port.device_folder() / "ports" / std::to_string(port.number);
}

std::vector<Gid> read_gids(const fs::path& folder) {
  constexpr int usable_entries = 256;  // a queue pair names its GID in one byte
  std::vector<Gid> gids;
  for (int index = 0; index < usable_entries; ++index) {
    const std::string entry = std::to_string(index);
    Gid gid{.index = index};
    ::inet_pton(AF_INET6, contents(folder / "gids" / entry).c_str(), gid.bytes.data());
    // An unused entry has no interface identifier, though on InfiniBand it keeps its prefix.
    if (std::all_of(gid.bytes.begin() + 8, gid.bytes.end(), [](int byte) { return byte == 0; }))
      continue;
    gid.is_roce_v2 = contents(folder / "gid_attrs/types" / entry) == "RoCE v2";
    gid.interface = contents(folder / "gid_attrs/ndevs" / entry);
    gids.push_back(std::move(gid));
  }
  return gids;
}

int merit(const Gid& gid) {
  return (gid.is_roce_v2 ? 4 : 0) + (gid.is_link_local() ? 0 : 2) + (gid.is_ipv4() ? 1 : 0);
}

/// A bond or a VLAN shows only in the GIDs, which are therefore asked first.
std::string find_interface(const RdmaPort& port) {
  const auto best = std::ranges::max_element(port.gids, {}, merit);
  if (best != port.gids.end() && !best->interface.empty()) return best->interface;
  const fs::path interfaces = port.device_folder() / "device/net";
  for (const std::string& name : entries_of(interfaces))
    if (to_integer(contents(interfaces / name / "dev_port")).value_or(0) == port.number - 1)
      return name;
  return contents(port.device_folder() / "parent");
}

RdmaPort read_port(const std::string& device, int number) {
  RdmaPort port{.device = device, .number = number};
  const fs::path folder = port_folder(port);
  port.driver = linked_name(port.device_folder() / "device/driver");
  port.pci = linked_name(port.device_folder() / "device");
  if (fs::exists(port.device_folder() / "parent")) {  // it only borrows its interface's hardware
    port.driver = state_word(port.device_folder() / "node_desc");
    port.pci.clear();
  }
  port.state = port.state_now();
  port.is_ethernet = contents(folder / "link_layer") == "Ethernet";
  const std::string kind = state_word(port.device_folder() / "node_type");
  port.has_rc = kind == "ca" || kind.empty();
  if (const double gigabits = std::strtod(contents(folder / "rate").c_str(), nullptr); gigabits > 0)
    port.rate = Rate{gigabits * 1e9};
  port.lmc = static_cast<int>(to_integer(contents(folder / "lid_mask_count")).value_or(0));
  port.gids = read_gids(folder);
  port.interface = find_interface(port);
  return port;
}

std::string list_gids(const RdmaPort& port) {
  std::vector<std::string> texts;
  texts.reserve(port.gids.size());
  for (const Gid& gid : port.gids) texts.push_back(describe_gid(port, gid));
  return texts.empty() ? "none" : join(texts);
}

}  // namespace

bool Gid::is_ipv4() const {
  constexpr std::array<std::uint8_t, 12> prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  return std::equal(prefix.begin(), prefix.end(), bytes.begin());
}

bool Gid::is_link_local() const {
  return is_ipv4() ? bytes[12] == 169 && bytes[13] == 254
                   : bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80;
}

std::string Gid::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(is_ipv4() ? AF_INET : AF_INET6, &bytes[is_ipv4() ? 12 : 0], text.data(),
                     text.size());
}

fs::path RdmaPort::device_folder() const { return sysfs / "class/infiniband" / device; }

std::string RdmaPort::state_now() const {
  std::string logical = state_word(port_folder(*this) / "state");
  if (logical == "active") return logical;
  if (logical == "init") return "waiting for a subnet manager";
  if (logical.empty()) return "gone";
  return fmt::format("{} ({})", logical, state_word(port_folder(*this) / "phys_state"));
}

std::vector<RdmaPort> list_rdma_ports() {
  const fs::path devices = sysfs_root() / "class/infiniband";
  std::vector<RdmaPort> ports;
  for (const std::string& device : entries_of(devices))
    for (const std::string& entry : entries_of(devices / device / "ports"))
      if (const auto number = to_integer(entry))
        ports.push_back(read_port(device, static_cast<int>(*number)));
  return ports;
}

const Gid& choose_gid(const RdmaPort& port, std::optional<int> index) {
  if (!index) index = port.named_gid;
  if (index) {
    const auto found = std::ranges::find(port.gids, *index, &Gid::index);
    if (found == port.gids.end())
      throw InputError("{} has no GID {}; it has {}", port.name(), *index, list_gids(port));
    return *found;
  }
  const auto best = std::ranges::max_element(port.gids, {}, [&](const Gid& gid) {
    return port.is_ethernet ? std::pair(gid.interface == port.interface, merit(gid))
                            : std::pair(false, 0);
  });
  if (best == port.gids.end() || (port.is_ethernet && !best->is_roce_v2))
    throw InputError("{} has no RoCE v2 GID (it has {}); give its interface an IP address",
                     port.name(), list_gids(port));
  return *best;
}

std::string describe_gid(const RdmaPort& port, const Gid& gid) {
  const char* const roce = gid.is_roce_v2 ? "RoCE v2" : "RoCE v1";
  return fmt::format("GID {} ({}, {}{})", gid.index, port.is_ethernet ? roce : "InfiniBand",
                     gid.text(), gid.interface.empty() ? "" : " on " + gid.interface);
}

}  // namespace crosstalk
