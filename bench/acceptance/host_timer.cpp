#include "bench/acceptance/host_timer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <thread>

#include "bench/time.hpp"

namespace crosstalk {
namespace {

/// In small pages on every host: one that happened to get no huge ones would copy a third slower.
Buffer memory_to_copy() {
  Buffer memory(32 * mebibyte);
  ::madvise(memory.bytes().data(), memory.bytes().size(), MADV_NOHUGEPAGE);
  std::ranges::fill(memory.bytes(), std::byte{1});
  return memory;
}

double thread_time_s() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void time_copies(std::span<std::byte> memory, Duration length, int host, HostSpeeds& speeds) {
  constexpr Bytes block = 256 * kibibyte;
  const Bytes half = memory.size() / 2;
  const Time began = now();
  const double had_run_s = thread_time_s();
  Bytes copied = 0;
  for (; now() - began < length; copied += block)
    std::memcpy(&memory[half + copied % half], &memory[copied % half], block);
  const double ran_s = thread_time_s() - had_run_s;
  speeds.bytes_per_s[host] = static_cast<double>(copied) / ran_s;
  speeds.running[host] = ran_s / seconds(now() - began);
}

}  // namespace

/// Hosts that are one machine take turns, and sleep meanwhile, since polling would take cores.
HostSpeeds HostTimer::time(const Request& request) {
  const Communicator& world = context_.world;
  const std::vector<double> zeros(context_.cluster.hosts.size());
  HostSpeeds speeds{zeros, zeros};
  const int own = context_.cluster.host_of_rank[world.rank()];
  const bool copies = context_.host.is_first() && request.hosts.contains(own);
  if (copies && (memory_.bytes().empty() || request.in_new_memory.contains(own)))
    memory_ = memory_to_copy();
  world.barrier();
  for (const int host : request.hosts) {
    // In a new thread: the scheduler holds back one that has yielded while it waited in MPI.
    if (copies && host == own)
      std::thread([&] { time_copies(memory_.bytes(), request.length, own, speeds); }).join();
    else if (context_.cluster.emulated)
      std::this_thread::sleep_for(request.length);
    if (context_.cluster.emulated) world.barrier();
  }
  world.sum(speeds.bytes_per_s);
  world.sum(speeds.running);
  return speeds;
}

}  // namespace crosstalk
