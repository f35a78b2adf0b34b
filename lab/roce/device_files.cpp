#include "lab/roce/device_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace crosstalk::roce {
namespace {

namespace fs = std::filesystem;

/// A GID or a GUID.
std::string in_groups(std::span<const std::uint8_t> bytes) {
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2)
    text += fmt::format("{}{:02x}{:02x}", at == 0 ? "" : ":", bytes[at], bytes[at + 1]);
  return text;
}

void describe_roce_port(const fs::path& folder, const std::string& interface,
                        std::uint32_t address) {
  write_attribute(folder / "link_layer", "Ethernet");
  write_attribute(folder / "pkeys/0", "0xffff");
  for (int index = 0; index < gid_count; ++index) {
    const std::string entry = std::to_string(index);
    write_attribute(folder / "gids" / entry, in_groups(gid_of(address, index).raw));
    write_attribute(folder / "gid_attrs/types" / entry, index % 2 == 0 ? "IB/RoCE v1" : "RoCE v2");
    write_attribute(folder / "gid_attrs/ndevs" / entry, interface);
  }
}

void describe_infiniband_port(const fs::path& folder, const InfinibandPort& port) {
  constexpr int gid_table_size = 8;
  write_attribute(folder / "link_layer", "InfiniBand");
  write_attribute(folder / "lid", fmt::format("{:#x}", port.lid));
  write_attribute(folder / "sm_lid", fmt::format("{:#x}", port.sm_lid));
  write_attribute(folder / "sm_sl", "0");
  write_attribute(folder / "lid_mask_count", std::to_string(port.lmc));
  for (std::size_t index = 0; index < port.pkeys.size(); ++index)
    write_attribute(folder / "pkeys" / std::to_string(index),
                    fmt::format("{:#06x}", port.pkeys.at(index)));
  // An unused entry keeps the prefix.
  for (int index = 0; index < gid_table_size; ++index)
    write_attribute(folder / "gids" / std::to_string(index),
                    in_groups((index == 0 ? port : InfinibandPort{}).gid().raw));
  write_attribute(folder / "gid_attrs/types/0", "IB/RoCE v1");
}

}  // namespace

DeviceFiles::DeviceFiles(const fs::path& folder, const Interfaces& interfaces, Rate rate,
                         const PortState& port)
    : physical_state_(folder / "ports/1/phys_state"), state_(folder / "ports/1/state") {
  const fs::path first = folder / "ports/1";
  const ibv_gid gid = port.first_gid();
  write_attribute(folder / "node_type", "1: CA");
  write_attribute(folder / "node_desc",
                  port.infiniband ? "emulated InfiniBand NIC" : "emulated RoCE NIC");
  write_attribute(folder / "node_guid", in_groups(std::span(gid.raw).last(8)));
  write_attribute(folder / "fw_ver", "emulated");
  fs::create_directories(folder / "device");
  fs::create_directory_symlink("/sys/bus/pci/drivers/mlx5_core", folder / "device/driver");
  write_attribute(first / "rate", fmt::format("{:g} Gb/sec (1X SDR)", rate.bits_per_second / 1e9));
  write_attribute(first / "hw_counters/lifespan", "10");
  const auto add = [&](std::span<const CounterFile> files) {
    for (const CounterFile& file : files) counters_.emplace_back(file, LiveFile(first / file.path));
  };
  add(counter_files);
  if (port.infiniband) {
    describe_infiniband_port(first, *port.infiniband);
    add(infiniband_counter_files);
  } else {
    write_attribute(folder / "device/net" / interfaces.own / "dev_port", "0");
    describe_roce_port(first, interfaces.addressed, port.address);
    add(roce_counter_files);
  }
  publish(port, {});
}

void DeviceFiles::publish(const PortState& port, const PortCounters& counters) {
  for (auto& [counter, file] : counters_)
    file.show(std::to_string(counter.count == nullptr
                                 ? 0
                                 : std::min(counters.*counter.count / counter.unit, counter.most)));
  const char* const without_link = port.infiniband ? "2: Polling" : "3: Disabled";
  physical_state_.show(port.is_up ? "5: LinkUp" : without_link);
  state_.show(port.is_up ? "4: ACTIVE" : "1: DOWN");
}

}  // namespace crosstalk::roce
