#include "bench/host/rdma_ports.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "bench/host/machine.hpp"
#include "bench/host/socket_address.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "steer/steering_table.hpp"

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

int number_in(const fs::path& file) {
  return static_cast<int>(std::strtol(contents(file).c_str(), nullptr, 0));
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
    gid.is_local = gid.is_roce_v2 && is_local_address(gid.text());
    gids.push_back(std::move(gid));
  }
  return gids;
}

std::tuple<bool, bool, bool, bool> merit(const Gid& gid) {
  return {gid.is_roce_v2, !gid.is_link_local(), gid.is_local, gid.is_ipv4()};
}

void read_pci_function(RdmaPort& port) {
  const fs::path function = port.device_folder() / "device";
  if (const std::string device = contents(function / "device"); !device.empty())
    port.model = contents(function / "vendor") + ':' + device;
  if (const auto node = to_integer(contents(function / "numa_node")); node >= 0)
    port.numa_node = static_cast<int>(*node);
  port.is_virtual = !linked_name(function / "physfn").empty();
  // Only root can read the product data, and slowly. These ports run at 100 Gb/s.
  port.manages_nvswitch = !port.is_ethernet && port.rate <= Rate{100e9} &&
                          contents(function / "vpd").find("SW_MNG") != std::string::npos;
}

void read_subnet(RdmaPort& port) {
  const fs::path folder = port_folder(port);
  port.lid = number_in(folder / "lid");
  port.sm_lid = number_in(folder / "sm_lid");
  for (const std::string& entry : entries_of(folder / "pkeys"))
    port.pkeys.push_back(number_in(folder / "pkeys" / entry));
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
  port.firmware = contents(port.device_folder() / "fw_ver");
  if (!port.pci.empty()) read_pci_function(port);
  if (!port.is_ethernet) read_subnet(port);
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

std::string Gid::text() const { return gid_text(bytes); }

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

const Gid* find_gid(const RdmaPort& port, std::optional<int> index) {
  if (!index) index = port.named_gid;
  if (index) {
    const auto named = std::ranges::find(port.gids, *index, &Gid::index);
    return named != port.gids.end() ? &*named : nullptr;
  }
  if (port.gids.empty()) return nullptr;
  if (!port.is_ethernet) return &port.gids.front();
  const auto on_interface_first = [&](const Gid& gid) {
    return std::pair(gid.interface == port.interface, merit(gid));
  };
  const Gid& best = *std::ranges::max_element(port.gids, {}, on_interface_first);
  return best.is_roce_v2 ? &best : nullptr;
}

const Gid& choose_gid(const RdmaPort& port, std::optional<int> index) {
  if (const Gid* found = find_gid(port, index)) return *found;
  if (const auto named = index ? index : port.named_gid)
    throw InputError("{} has no GID {}; it has {}. Check gid_index, --nic and NCCL_IB_GID_INDEX",
                     port.name(), *named, list_gids(port));
  throw InputError("{} has no RoCE v2 GID (it has {}); give its interface an IP address",
                   port.name(), list_gids(port));
}

std::vector<int> full_memberships(const RdmaPort& port) {
  std::vector<int> keys;
  std::ranges::copy_if(port.pkeys, std::back_inserter(keys),
                       [](int key) { return key > pkey_full_member; });
  return keys;
}

std::optional<int> commonest_partition(const std::vector<std::vector<int>>& memberships) {
  std::map<int, int> members;
  for (const std::vector<int>& keys : memberships)
    for (const int key : keys) ++members[key];
  std::optional<int> best;
  for (const std::vector<int>& keys : memberships)
    for (const int key : keys)
      if (!best || members[key] > members[*best]) best = key;
  return best;
}

int choose_pkey(const RdmaPort& port, std::optional<int> key) {
  if (port.is_ethernet && key)
    throw InputError("{} is a RoCE port, which has no partitions; remove pkey", port.name());
  if (port.is_ethernet || (port.pkeys.empty() && !key)) return 0;
  if (!key && !port.named_pkey && std::ranges::count(port.pkeys, port.usual_pkey) > 0)
    key = port.usual_pkey;
  const auto partition_of = [](int each) { return each & ~pkey_full_member; };
  std::vector<std::string> held;
  for (int index = 0; index < std::ssize(port.pkeys); ++index) {
    const int own = port.pkeys[index];
    if (partition_of(own) == 0) continue;
    const bool is_wanted =
        key ? partition_of(own) == partition_of(*key) : port.named_pkey.value_or(index) == index;
    if (is_wanted && (own & pkey_full_member) != 0) return index;
    held.push_back(fmt::format("{:#06x} at index {}", own, index));
  }
  throw InputError(
      "{} is not a full member of {} (it has {}); check the subnet manager's partitions.conf",
      port.name(),
      key               ? fmt::format("partition {:#06x}", *key)
      : port.named_pkey ? fmt::format("the partition at NCCL_IB_PKEY={}", *port.named_pkey)
                        : "any partition",
      held.empty() ? "no key" : join(held));
}

std::string describe_gid(const RdmaPort& port, const Gid& gid) {
  const char* const roce = gid.is_roce_v2 ? "RoCE v2" : "RoCE v1";
  return fmt::format("GID {} ({}, {}{})", gid.index, port.is_ethernet ? roce : "InfiniBand",
                     gid.text(), gid.interface.empty() ? "" : " on " + gid.interface);
}

}  // namespace crosstalk
