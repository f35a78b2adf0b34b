#include "bench/host/system_inventory.hpp"

#include <cstdlib>

#include "bench/host/bonds.hpp"
#include "bench/host/verbs/open_device.hpp"
#include "core/error.hpp"
#include "core/files.hpp"

namespace crosstalk {
namespace {

std::filesystem::path interface_folder(const std::string& name) {
  return sysfs_root() / sysfs_interfaces / name;
}

PcieLink read_pcie(const std::filesystem::path& device, const std::string& which) {
  const auto number = [&](const char* property) {
    return std::strtod(read_system_file(device / (which + property)).value_or("").c_str(), nullptr);
  };
  return {number("_link_speed"), number("_link_width")};
}

}  // namespace

NicDetails SystemInventory::details_of(const Nic& nic) const {
  const auto device =
      (nic.rdma ? nic.rdma->device_folder() : interface_folder(nic.name)) / "device";
  NicDetails details{.pcie = read_pcie(device, "current"),
                     .best_pcie = read_pcie(device, "max"),
                     .interface_mtu = read_system_file(interface_folder(nic.name) / "mtu")};
  for (const std::string& cable : cabled_interfaces(nic.name))
    details.cables.push_back(
        {cable, read_system_file(interface_folder(cable) / "operstate") == "down"});
  if (!nic.rdma) return details;
  details.firmware = read_system_file(nic.rdma->device_folder() / "fw_ver").value_or("");
  if constexpr (CROSSTALK_HAS_VERBS != 0) details.rdma_mtu = active_mtu_of(*nic.rdma);
  details.dcb = read_port_dcb(nic.name);
  if (!details.dcb) details.dcb_absent_because = "the driver does not report it: " + errno_text();
  return details;
}

}  // namespace crosstalk
