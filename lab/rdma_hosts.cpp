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

/// A veth reports 10 Gb/s. The file holds whole megabits, or -1 for a speed that it cannot give.
void state_speed(const std::string& host, const std::string& interface, Rate rate) {
  const double megabits = rate.bits_per_second / 1e6;
  const fs::path folder = sysfs_folder(host) / "speeds";
  fs::create_directories(folder);
  require_call(
      write_system_file(folder / interface,
                        fmt::format("{:.0f}\n", std::floor(megabits) == megabits ? megabits : -1)),
      "set a NIC's speed in sysfs");
}

void list_verbs_device(const std::string& host, int rail) {
  const fs::path folder = sysfs_folder(host) / "class/infiniband_verbs" / verbs_device_name(rail);
  fs::create_directories(folder);
  require_call(write_system_file(folder / "ibdev", rdma_device_name(rail) + '\n'),
               "list an RDMA NIC in sysfs");
}

}  // namespace

fs::path find_verbs_provider(const fs::path& program) {
  if (CROSSTALK_HAS_VERBS == 0)
    throw RunError(
        "--rdma needs a program that was built with rdma-core; install libibverbs-dev and build "
        "again");
  const fs::path installed = program.parent_path() / CROSSTALK_PROVIDER_FOLDER / CROSSTALK_PROVIDER;
  for (const fs::path& path : {program.parent_path() / CROSSTALK_PROVIDER, installed})
    if (fs::exists(path)) return path;
  throw RunError("--rdma needs {}, which is built and installed with the program",
                 installed.lexically_normal().string());
}

std::vector<Rate> port_rates(const Fabric& fabric) {
  std::vector<Rate> rates(fabric.nic_count());
  for (const Fabric::Link& link : fabric.links)
    for (const int node : {link.lower, link.upper})
      if (fabric.is_nic(node)) rates[node].bits_per_second += link.rate->bits_per_second;
  return rates;
}

std::string rdma_device_name(int rail) { return fmt::format("mlx5_{}", rail); }
std::string verbs_device_name(int rail) { return fmt::format("uverbs{}", rail); }

fs::path rdma_devices_folder(const std::string& host) {
  return sysfs_folder(host) / "class/infiniband";
}

void prepare_rdma_sysfs(const Fabric& blueprint, const Layout& layout) {
  const std::vector<Rate> rates = port_rates(blueprint);
  for (const Fabric::Host& host : blueprint.hosts) {
    link_other_classes(host.name);
    for (int nic = host.first_nic; nic < host.first_nic + host.nic_count; ++nic) {
      state_speed(host.name, layout.host_cable(nic).lower.name, rates[nic]);
      list_verbs_device(host.name, blueprint.rail_of(nic));
    }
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
