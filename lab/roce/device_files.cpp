#include "lab/roce/device_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>

#include "core/files.hpp"
#include "lab/sandbox.hpp"

namespace crosstalk::roce {
namespace {

namespace fs = std::filesystem;

void write_attribute(const fs::path& file, const std::string& text) {
  fs::create_directories(file.parent_path());
  require_call(write_system_file(file, text + '\n'), "write an RDMA NIC's sysfs files");
}

std::string text_of(const ibv_gid& gid) {
  std::string text;
  for (std::size_t at = 0; at < sizeof gid.raw; at += 2)
    text += fmt::format("{}{:02x}{:02x}", at == 0 ? "" : ":", gid.raw[at], gid.raw[at + 1]);
  return text;
}

}  // namespace

void DeviceFiles::LiveFile::show(const std::string& value) {
  if (value == text) return;
  text = value;
  require_call(
      write_system_file(spare, text + '\n') &&
          ::renameat2(AT_FDCWD, spare.c_str(), AT_FDCWD, shown.c_str(), RENAME_EXCHANGE) == 0,
      "write an RDMA NIC's counters");
}

DeviceFiles::DeviceFiles(const fs::path& folder, const fs::path& drafts,
                         const std::string& interface, Rate rate, const PortState& port) {
  write_attribute(folder / "node_type", "1: CA");
  write_attribute(folder / "node_desc", "emulated RoCE NIC");
  write_attribute(folder / "fw_ver", "emulated");
  write_attribute(folder / "device/net" / interface / "dev_port", "0");
  fs::create_directory_symlink("/sys/bus/pci/drivers/mlx5_core", folder / "device/driver");

  const fs::path first = folder / "ports/1";
  write_attribute(first / "link_layer", "Ethernet");
  write_attribute(first / "rate", fmt::format("{:g} Gb/sec (1X SDR)", rate.bits_per_second / 1e9));
  write_attribute(first / "pkeys/0", "0xffff");
  write_attribute(first / "hw_counters/lifespan", "10");
  for (int index = 0; index < gid_count; ++index) {
    const std::string entry = std::to_string(index);
    write_attribute(first / "gids" / entry, text_of(gid_of(port.address, index)));
    write_attribute(first / "gid_attrs/types" / entry, index % 2 == 0 ? "IB/RoCE v1" : "RoCE v2");
    write_attribute(first / "gid_attrs/ndevs" / entry, interface);
  }
  const auto add_live = [&](std::string_view path) {
    write_attribute(first / path, "");
    files_.push_back({first / path, drafts / std::to_string(files_.size())});
  };
  fs::create_directories(drafts);
  for (const CounterFile& file : counter_files) add_live(file.path);
  add_live("phys_state");
  add_live("state");
  publish(port, {});
}

void DeviceFiles::publish(const PortState& port, const PortCounters& counters) {
  auto file = files_.begin();
  for (const CounterFile& each : counter_files)
    file++->show(std::to_string(counters.*each.count / each.unit));
  file++->show(port.is_up ? "5: LinkUp" : "3: Disabled");
  file->show(port.is_up ? "4: ACTIVE" : "1: DOWN");
}

}  // namespace crosstalk::roce
