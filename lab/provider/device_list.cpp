#include <arpa/inet.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "lab/provider/objects.hpp"

// What libibverbs reads from sysfs, under $SYSFS_PATH as it does.

#undef ibv_get_device_list

using namespace crosstalk::roce;

namespace {

namespace fs = std::filesystem;

/// Empty if it cannot be read.
std::string first_line_of(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

std::vector<ibv_device> find_devices() {
  const char* moved = std::getenv("SYSFS_PATH");
  const fs::path classes = fs::path(moved != nullptr ? moved : "/sys") / "class";
  std::vector<ibv_device> devices;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(classes / "infiniband_verbs", absent)) {
    const std::string name = first_line_of(entry.path() / "ibdev");
    if (name.empty()) continue;
    ibv_device& device = devices.emplace_back();
    device.node_type = IBV_NODE_CA;
    device.transport_type = IBV_TRANSPORT_IB;
    name.copy(device.name, sizeof device.name - 1);
    entry.path().filename().string().copy(device.dev_name, sizeof device.dev_name - 1);
    entry.path().string().copy(device.dev_path, sizeof device.dev_path - 1);
    (classes / "infiniband" / name).string().copy(device.ibdev_path, sizeof device.ibdev_path - 1);
  }
  std::ranges::sort(devices, [](const ibv_device& one, const ibv_device& other) {
    return ::strverscmp(one.dev_name, other.dev_name) < 0;
  });
  return devices;
}

fs::path port_folder(const ibv_context* context) {
  return fs::path(context->device->ibdev_path) / "ports/1";
}

}  // namespace

int crosstalk::roce::gid_table_length(const ibv_context* context) {
  std::error_code absent;
  return static_cast<int>(
      std::ranges::distance(fs::directory_iterator(port_folder(context) / "gids", absent)));
}

std::optional<ibv_gid_entry> crosstalk::roce::gid_entry(const ibv_context* context, int index) {
  const fs::path port = port_folder(context);
  const std::string name = std::to_string(index);
  ibv_gid_entry entry{};
  if (::inet_pton(AF_INET6, first_line_of(port / "gids" / name).c_str(), entry.gid.raw) != 1)
    return std::nullopt;
  if (first_line_of(port / "gid_attrs/types" / name) == "RoCE v2")
    entry.gid_type = IBV_GID_TYPE_ROCE_V2;
  return entry;
}

ibv_device** ibv_get_device_list(int* num_devices) {
  static std::vector<ibv_device> devices = find_devices();
  auto* list = new ibv_device* [devices.size() + 1] {};
  std::ranges::transform(devices, list, [](ibv_device& device) { return &device; });
  if (num_devices != nullptr) *num_devices = static_cast<int>(devices.size());
  return list;
}

void ibv_free_device_list(ibv_device** list) { delete[] list; }

int ibv_query_gid(ibv_context* context, std::uint8_t port_num, int index, ibv_gid* gid) {
  const auto entry = gid_entry(context, index);
  if (port_num != 1 || !entry) return -1;
  *gid = entry->gid;
  return 0;
}
