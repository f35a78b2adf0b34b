// For ranks in the guest. MPI waits by polling every 100 µs, which on one emulated CPU starves the
// ranks that have work to do.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

using namespace std::chrono_literals;

int usleep(useconds_t useconds) {
  std::this_thread::sleep_for(std::max<std::chrono::microseconds>(useconds * 1us, 30ms));
  return 0;
}

int sched_yield() noexcept {
  std::this_thread::sleep_for(1ms);
  return 0;
}
