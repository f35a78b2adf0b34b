// The monotonic clock is a quarter of an hour ahead while there is a file called `jump`.
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto status = static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  if (status == 0 && clock == CLOCK_MONOTONIC && ::access("jump", F_OK) == 0) time->tv_sec += 900;
  return status;
}
