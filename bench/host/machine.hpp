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

/// The CPUs that this thread may run on.
std::vector<int> allowed_cpus();
/// Lets this thread leave the core that the launcher bound its rank to.
void unbind_thread();

/// What can still be allocated, within the job's control group if it has a limit.
std::optional<Bytes> available_memory();

struct CpuTicks {
  std::int64_t busy = 0;
  std::int64_t total = 0;
};
/// Summed over the machine's CPUs since it booted.
std::optional<CpuTicks> read_cpu_ticks();

}  // namespace crosstalk
