#include "core/descriptor.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

namespace crosstalk {

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

std::size_t descriptors_left() {
  std::error_code unknown;
  const auto open =
      std::distance(std::filesystem::directory_iterator("/proc/self/fd", unknown), {});
  return std::max<std::int64_t>(::sysconf(_SC_OPEN_MAX) - open, 0);
}

}  // namespace crosstalk
