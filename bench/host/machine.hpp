#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace crosstalk {

std::string host_name();
std::string kernel_version();

/// /sys, or the copy of it that CROSSTALK_SYSFS names.
std::filesystem::path sysfs_root();
inline constexpr const char* sysfs_interfaces = "class/net";
std::filesystem::path interface_folder(const std::string& name);

/// The names in a folder, with numbers in their natural order. None if it cannot be read.
std::vector<std::string> entries_of(const std::filesystem::path& folder);

/// The CPUs that this thread may run on.
std::vector<int> allowed_cpus();
/// Lets this thread leave the core that the launcher bound its rank to.
void unbind_thread();
/// The same for as long as it lives, so that the threads that it starts spread over the cores.
class AnyCore {
 public:
  AnyCore() { unbind_thread(); }
  AnyCore(const AnyCore&) = delete;
  AnyCore& operator=(const AnyCore&) = delete;
  ~AnyCore();

 private:
  std::vector<int> cpus_ = allowed_cpus();
};

/// The NUMA node that holds all of `cpus`, if one does.
std::optional<int> numa_node_of(const std::vector<int>& cpus);

/// The cap on this process's locked memory, if it has one that binds it.
std::optional<Bytes> locked_memory_limit();

/// What can still be allocated, within the job's control group if it has a limit.
std::optional<Bytes> available_memory();

struct CpuTicks {
  std::int64_t busy = 0;
  std::int64_t total = 0;
};
/// Summed over the machine's CPUs since it booted.
std::optional<CpuTicks> read_cpu_ticks();

}  // namespace crosstalk
