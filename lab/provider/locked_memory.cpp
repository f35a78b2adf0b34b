#include <sys/resource.h>

/// The NIC locks no memory, so its hosts have no cap on that. A user could not lift the real one.
int getrlimit(__rlimit_resource_t resource, rlimit* rlimits) noexcept {
  if (resource != RLIMIT_MEMLOCK)
    return ::prlimit(0, static_cast<__rlimit_resource>(resource), nullptr, rlimits);
  *rlimits = {RLIM_INFINITY, RLIM_INFINITY};
  return 0;
}
