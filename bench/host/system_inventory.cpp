#include "bench/host/system_inventory.hpp"

#include <algorithm>
#include <cstdlib>

#include "bench/host/bonds.hpp"
#include "bench/host/verbs/open_device.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

PcieLink read_pcie(const std::filesystem::path& device, const std::string& which) {
  const auto number = [&](const char* property) {
    return std::strtod(read_system_file(device / (which + property)).value_or("").c_str(), nullptr);
  };
  return {number("_link_speed"), number("_link_width")};
}

/// Of the device's own link and those of the bridges above it.
PcieLink slowest_hop(const std::filesystem::path& device) {
  PcieLink slowest = read_pcie(device, "current");
  std::error_code ignored;
  for (auto hop = std::filesystem::canonical(device, ignored); hop.has_relative_path();
       hop = hop.parent_path())
    if (const PcieLink link = read_pcie(hop, "current");
        link.rate() > Rate{} && link.rate() < slowest.rate())
      slowest = link;
  return slowest;
}

}  // namespace

SystemInventory::SystemInventory() {
  std::set<std::string> usable;
  if constexpr (CROSSTALK_HAS_VERBS != 0)
    if (!rdma_ports_.empty()) usable = usable_devices();
  const auto is_usable = [&](const RdmaPort& port) { return usable.contains(port.device); };
  // With none at all, opening one will say what is wrong with libibverbs.
  if (std::ranges::none_of(rdma_ports_, is_usable)) return;
  for (RdmaPort& port : rdma_ports_) port.is_hidden = !is_usable(port);
}

std::string SystemInventory::default_interface() const {
  const std::string table = read_system_file("/proc/net/route").value_or("");
  for (const auto line : split(table, '\n'))
    if (const auto columns = words(line); columns.size() > 1 && columns[1] == "00000000")
      return std::string(columns[0]);
  return "";
}

std::vector<NicDetails::Cable> SystemInventory::cables_of(const Nic& nic) const {
  std::vector<NicDetails::Cable> cables;
  std::ranges::transform(cabled_interfaces(nic.name), std::back_inserter(cables), read_cable);
  return cables;
}

NicDetails SystemInventory::details_of(const Nic& nic) const {
  const auto device =
      (nic.rdma ? nic.rdma->device_folder() : interface_folder(nic.name)) / "device";
  NicDetails details{.pcie = slowest_hop(device),
                     .best_pcie = read_pcie(device, "max"),
                     .cables = cables_of(nic),
                     .interface_mtu = read_system_file(interface_folder(nic.name) / "mtu")};
  if (!nic.rdma) return details;
  if constexpr (CROSSTALK_HAS_VERBS != 0) details.rdma_mtu = active_mtu_of(*nic.rdma);
  details.dcb = read_port_dcb(nic.name);
  if (!details.dcb) details.dcb_absent_because = "the driver does not report it: " + errno_text();
  return details;
}

}  // namespace crosstalk
