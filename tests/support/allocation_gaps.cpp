// Prints, as a process ends, the longest time for which its main thread made no C++ allocation.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace {

using Clock = std::chrono::steady_clock;

Clock::time_point last_allocation;
std::chrono::duration<double> longest_gap{0};

[[gnu::destructor]] void print_longest_gap() {
  static_cast<void>(std::fprintf(stderr, "longest gap %f\n", longest_gap.count()));
}

}  // namespace

void* operator new(std::size_t size) {
  thread_local const bool is_main = ::gettid() == ::getpid();
  if (is_main) {
    const Clock::time_point time = Clock::now();
    if (last_allocation != Clock::time_point())
      longest_gap = std::max<std::chrono::duration<double>>(longest_gap, time - last_allocation);
    last_allocation = time;
  }
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
