#include "bench/host/machine.hpp"

#include <linux/capability.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/files.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

utsname system_names() {
  utsname names{};
  ::uname(&names);
  return names;
}

/// The numbers after `label` on its line of a kernel file.
std::vector<std::int64_t> numbers_after(const fs::path& file, std::string_view label) {
  const std::string text = read_system_file(file).value_or("");
  std::vector<std::int64_t> numbers;
  for (const auto line : split(text, '\n')) {
    const auto fields = words(line);
    if (fields.empty() || fields.front() != label) continue;
    for (const auto field : fields)
      if (const auto number = to_integer(field)) numbers.push_back(*number);
  }
  return numbers;
}

struct CgroupFiles {
  std::string_view controller;
  const char* root;
  const char* limit;
  const char* unreclaimable;  ///< a label in memory.stat
};
constexpr auto cgroup_versions = std::to_array<CgroupFiles>(
    {{"", "/sys/fs/cgroup", "memory.max", "anon"},
     {"memory", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"}});

/// Slurm puts its limit on a parent of the rank's own group.
std::int64_t limited_by_cgroup(std::int64_t available, const CgroupFiles& files, fs::path group) {
  for (;; group = group.parent_path()) {
    const fs::path folder = files.root / group;
    const auto limit = to_integer(read_system_file(folder / files.limit).value_or(""));
    const auto used = numbers_after(folder / "memory.stat", files.unreclaimable);
    if (limit && !used.empty()) available = std::min(available, *limit - used.front());
    if (group.empty()) return available;
  }
}

}  // namespace

std::string host_name() { return system_names().nodename; }

std::string kernel_version() { return system_names().release; }

fs::path sysfs_root() { return environment_value("CROSSTALK_SYSFS").value_or("/sys"); }

fs::path interface_folder(const std::string& name) {
  return sysfs_root() / sysfs_interfaces / name;
}

std::vector<std::string> entries_of(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored))
    names.push_back(entry.path().filename().string());
  std::ranges::sort(names, in_natural_order);
  return names;
}

std::vector<int> allowed_cpus() {
  cpu_set_t allowed{};
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  return cpus;
}

void unbind_thread() {
  cpu_set_t all{};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) CPU_SET(cpu, &all);
  ::sched_setaffinity(0, sizeof all, &all);
}

AnyCore::~AnyCore() {
  cpu_set_t own{};
  for (const int cpu : cpus_) CPU_SET(cpu, &own);
  ::sched_setaffinity(0, sizeof own, &own);
}

std::optional<int> numa_node_of(const std::vector<int>& cpus) {
  const fs::path nodes = "/sys/devices/system/node";
  for (const std::string& name : entries_of(nodes)) {
    const std::string list = read_system_file(nodes / name / "cpulist").value_or("");
    if (!list.empty() && std::ranges::includes(parse_rank_list(list), cpus))
      return to_integer(name.substr(std::strlen("node")));
  }
  return std::nullopt;
}

std::optional<Bytes> locked_memory_limit() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> held{};
  ::syscall(SYS_capget, &header, held.data());
  // Inside a user namespace the capability is held, but lifts no limit.
  const bool is_exempt =
      (held[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0 &&
      numbers_after("/proc/self/uid_map", "0") == std::vector<std::int64_t>{0, 0, UINT32_MAX};
  rlimit limit{};
  if (is_exempt || ::getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return std::nullopt;
  return limit.rlim_cur;
}

std::optional<Bytes> available_memory() {
  const auto kibibytes = numbers_after("/proc/meminfo", "MemAvailable:");
  if (kibibytes.empty()) return std::nullopt;
  std::int64_t available = kibibytes.front() * 1024;
  const std::string groups = read_system_file("/proc/self/cgroup").value_or("");
  for (const auto line : split(groups, '\n')) {
    const auto fields = split(line, ':');
    for (const CgroupFiles& files : cgroup_versions)
      if (fields.size() == 3 && fields[1] == files.controller)
        available = limited_by_cgroup(available, files, fs::path(fields[2]).relative_path());
  }
  return std::max<std::int64_t>(available, 0);
}

std::optional<CpuTicks> read_cpu_ticks() {
  // user, nice, system, idle, iowait, irq, softirq, steal; guests are already inside user.
  constexpr std::size_t kinds = 8;
  const auto ticks = numbers_after("/proc/stat", "cpu");
  if (ticks.size() < kinds) return std::nullopt;
  std::int64_t total = 0;
  for (std::size_t kind = 0; kind < kinds; ++kind) total += ticks[kind];
  return CpuTicks{total - ticks[3] - ticks[4], total};
}

}  // namespace crosstalk
