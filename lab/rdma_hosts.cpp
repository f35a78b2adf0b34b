#include "lab/rdma_hosts.hpp"

#include <sys/mount.h>

#include <cmath>

#include "core/error.hpp"
#include "core/files.hpp"
#include "lab/sandbox.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

fs::path sysfs_folder(const std::string& host) { return lab_folder / "sysfs" / host; }

void bind_over(const fs::path& source, const fs::path& target) {
  require_call(::mount(source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0,
               "mount its RDMA NICs at " + target.string());
}

/// sysfs takes no new entry. So /sys/class is covered by a folder of links to the real entries.
void link_other_classes(const std::string& host) {
  const fs::path folder = sysfs_folder(host);
  fs::create_directories(folder / "real");
  fs::create_directories(folder / "class");
  for (const auto& entry : fs::directory_iterator("/sys/class"))
    if (const fs::path name = entry.path().filename(); !name.string().starts_with("infiniband"))
      fs::create_directory_symlink(folder / "real/class" / name, folder / "class" / name);
}

/// Likewise for /sys/class/net, where a bond needs entries for its members.
void link_interfaces(const Fabric::Host& host, const Layout& layout) {
  const fs::path own = interfaces_folder(host.name);
  const fs::path real = sysfs_folder(host.name) / "real/class/net";
  fs::remove(own);
  fs::create_directory(own);
  for (const char* name : {"lo", lab_management_nic})
    fs::create_directory_symlink(real / name, own / name);
  for (int nic = host.first_nic; nic < host.first_nic + host.nic_count; ++nic) {
    const std::string& name = layout.host_cable(nic).lower.name;
    if (layout.bonded_links(nic).empty()) {
      fs::create_directory_symlink(real / name, own / name);
      continue;
    }
    fs::create_directory(own / name);
    for (const char* file :
         {"address", "carrier", "flags", "ifindex", "mtu", "operstate", "statistics", "type"})
      fs::create_symlink(real / name / file, own / name / file);
  }
}

/// A veth reports 10 Gb/s.
void state_speed(const std::string& host, const std::string& interface, Rate rate) {
  const fs::path folder = sysfs_folder(host) / "speeds";
  fs::create_directories(folder);
  require_call(write_system_file(folder / interface, speed_text(rate) + '\n'),
               "set a NIC's speed in sysfs");
}

void list_verbs_device(const std::string& host, int rail, const std::string& device) {
  const fs::path folder = sysfs_folder(host) / "class/infiniband_verbs" / verbs_device_name(rail);
  fs::create_directories(folder);
  require_call(write_system_file(folder / "ibdev", device + '\n'), "list an RDMA NIC in sysfs");
}

}  // namespace

std::vector<Rate> port_rates(const Fabric& fabric) {
  std::vector<Rate> rates(fabric.nic_count());
  for (const Fabric::Link& link : fabric.links)
    for (const int node : {link.lower, link.upper})
      if (fabric.is_nic(node)) rates[node].bits_per_second += link.rate->bits_per_second;
  return rates;
}

std::string rdma_device_name(const Fabric& fabric, const Layout& layout, int nic) {
  return fmt::format("mlx5_{}{}", layout.bonded_links(nic).empty() ? "" : "bond_",
                     fabric.rail_of(nic));
}

std::string verbs_device_name(int rail) { return fmt::format("uverbs{}", rail); }

std::string bond_member_name(int rail, int member) {
  return fmt::format("ens{}f{}", rail + 1, member);
}

std::string speed_text(Rate rate) {
  const double megabits = rate.bits_per_second / 1e6;
  return fmt::format("{:.0f}", std::floor(megabits) == megabits ? megabits : -1);
}

fs::path interfaces_folder(const std::string& host) { return sysfs_folder(host) / "class/net"; }

fs::path rdma_devices_folder(const std::string& host) {
  return sysfs_folder(host) / "class/infiniband";
}

void prepare_rdma_sysfs(const Fabric& blueprint, const Layout& layout) {
  const std::vector<Rate> rates = port_rates(blueprint);
  for (const Fabric::Host& host : blueprint.hosts) {
    link_other_classes(host.name);
    bool has_bond = false;
    for (int nic = host.first_nic; nic < host.first_nic + host.nic_count; ++nic) {
      state_speed(host.name, layout.host_cable(nic).lower.name, rates[nic]);
      list_verbs_device(host.name, blueprint.rail_of(nic),
                        rdma_device_name(blueprint, layout, nic));
      has_bond |= !layout.bonded_links(nic).empty();
    }
    if (has_bond) link_interfaces(host, layout);
  }
}

void show_rdma_devices(const std::string& host) {
  const fs::path folder = sysfs_folder(host);
  if (!fs::exists(folder)) return;
  for (const auto& speed : fs::directory_iterator(folder / "speeds"))
    bind_over(speed, "/sys/class/net" / speed.path().filename() / "speed");
  bind_over("/sys", folder / "real");
  bind_over(folder / "class", "/sys/class");
}

}  // namespace crosstalk
